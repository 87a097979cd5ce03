"""`queensim report`."""

from pathlib import Path
from typing import Annotated

import typer

from sim.cli.options import option
from sim.common.errors import SimError
from sim.common.text import printable

DEFAULT_FOLDER = Path("queensim-report")
_EXPERIMENT = typer.Argument(
    metavar="EXPERIMENT.toml", help="Default: the report on all five games.", show_default=False
)


def report(
    experiment: Annotated[Path | None, _EXPERIMENT] = None,
    out: Annotated[str | None, option("--out", "DIR", f"Default: {DEFAULT_FOLDER}.")] = None,
    starter: Annotated[
        str | None, option("--starter", "FILE", "Only write an experiment to start from.")
    ] = None,
    deals: Annotated[
        str | None, option("--deals", "N", "Play at most so many a run, for a quick look.")
    ] = None,
    seed: Annotated[str | None, option("--seed", "N", "Default: the experiment's.")] = None,
    threads: Annotated[str | None, option("--threads", "N", "Default: all cores.")] = None,
    language: Annotated[
        str | None, option("--language", "CODE", "en, hu or pt-BR. Default: the experiment's.")
    ] = None,
    words: Annotated[
        str | None, option("--words", "FILE", "Only write the report's words, to translate.")
    ] = None,
) -> None:
    """Write a page of findings and charts, with their data."""
    from sim.common.files import read_path
    from sim.report.build import PAGE, build, write_starter, write_words
    from sim.report.experiments.reading import read_experiment

    if starter is not None:
        if any(
            each is not None for each in (experiment, out, deals, seed, threads, language, words)
        ):
            raise SimError("--starter only writes a file, and takes no other argument.")
        write_starter(read_path(starter, "--starter"))
        print(printable(f"Wrote {starter}. Edit it, and give it to `queensim report`."))
        return
    asked = read_experiment(experiment, deals=deals, seed=seed, threads=threads, language=language)
    if words is not None:
        if out is not None:
            raise SimError("--words writes no report, so it takes no --out.")
        write_words(asked, read_path(words, "--words"))
        print(printable(f"Wrote {words}. Translate it, and add it to the experiment."))
        return
    folder = DEFAULT_FOLDER if out is None else read_path(out, "--out")
    for finding in build(asked, folder):
        print(printable(f"- {finding}"))
    print(printable(f"\nWrote {folder / PAGE}, with each chart beside it as PNG, SVG and CSV."))


COMMANDS = [report]
