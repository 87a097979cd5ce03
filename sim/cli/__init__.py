"""The `queensim` command: arguments in, tables out.

Commands import the engine only when they run, so that `--help` answers at once.
"""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from sim.cli import advise, catalog, measure, replay, report, review, run, studies, train
from sim.cli.options import spread_values
from sim.common.errors import SimError
from sim.common.text import printable
from sim.version import __version__

app = typer.Typer(
    help="Monte Carlo for Hearts, three Hungarian relatives and Find Queen.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (report, run, measure, studies, train, advise, review, replay, catalog):
    for _command in _module.COMMANDS:
        app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"queensim {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _Once(logging.Handler):
    """Says that we are compiling, the first time only."""

    said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.said:
            self.said = True
            print(record.getMessage(), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {printable(str(message))}", file=sys.stderr)


def _refuse_repeated_flags(words: Sequence[str], group: object) -> None:
    """The parser would keep the last value, and drop the others in silence."""
    flags = [word.partition("=")[0] for word in words if word.startswith("--")]
    commands = getattr(group, "commands", {})
    for option in commands[words[0]].params if flags[1:] and words[0] in commands else ():
        given = [flag for flag in flags if flag in option.opts + option.secondary_opts]
        if len(given) > 1 and not option.multiple:
            raise SimError(f"{given[0]} is given twice, and only one of them could count.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. Bad input exits with 2, and Ctrl-C with 130."""
    if arguments is None:
        gc.set_threshold(10_000, 100)  # Compiling makes many objects, and none that are garbage.
    compiling, notice = logging.getLogger("sim.compiling"), _Once()
    compiling.setLevel(logging.INFO)
    compiling.addHandler(notice)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # Windows gives a pipe a code page without ♠. A console that lacks it must not fail.
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                words = spread_values(sys.argv[1:] if arguments is None else arguments)
                group = typer.main.get_command(app)
                _refuse_repeated_flags(words, group)
                group(words, "queensim")
            finally:
                print(end="", flush=True)  # A full disk may only show now.
    except SimError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: There is not enough memory. Ask for fewer deals.", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.filename is not None:  # Not one of the standard streams.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # As in `queensim ... | head`.
            print(f"Error: The output cannot be written: {error.strerror}.", file=sys.stderr)
        sys.exit(1)
    finally:
        compiling.removeHandler(notice)
        if arguments is None:
            gc.freeze()  # Sweeping Numba's objects on the way out takes a third of a second.
