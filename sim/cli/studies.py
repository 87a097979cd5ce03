"""`queensim compare`, `tournament`, `sweep`, `tune` and `luck`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from sim.cli import options
from sim.cli.options import Style, option, read_given, read_named, read_pairs
from sim.cli.output import caption, print_table, show
from sim.common.text import counted

if TYPE_CHECKING:
    from sim.studies.paired.results import Result

_STRATEGY = "NAME, NAME:key=value, FILE.py:NAME or FILE.npz."
A = Annotated[str, typer.Argument(metavar="A", help=f"A strategy: {_STRATEGY}")]
B = Annotated[str, typer.Argument(metavar="B", help="Another.")]
Field = Annotated[
    list[str] | None, option("--field", "S", "Play against a table of these. Repeatable.")
]
Matches = Annotated[str | None, option("--matches", "N", "Play whole matches, and count wins.")]


def _shared(
    rule: list[str] | None, seed: str | None, threads: str | None, scheduler: str | None
) -> dict[str, Any]:
    return {"rules": read_pairs(rule), "seed": seed, "threads": threads, "scheduler": scheduler}


def _facts(value: Any) -> Any:
    """A result as plain data. Its `attrs` are printed once, beside it."""
    if hasattr(value, "to_dict"):
        return (value.reset_index() if any(value.index.names) else value).to_dict("records")
    if hasattr(value, "attrs"):
        fields = {
            name: each for name, each in vars(value).items() if name != "attrs" and name[0] != "_"
        }
        return {"summary": str(value)} | {name: _facts(each) for name, each in fields.items()}
    return str(value) if callable(value) else value


def show_result(
    result: "Result", name: str, style: Style, *lines: str, more: tuple[str, ...] = ()
) -> None:
    """The frame of this name gives the rows. A table is followed by those of `more`."""
    facts = {key: each for key, each in _facts(result).items() if key not in (name, "field")}
    frame = getattr(result, name)
    if style == Style.TABLE and name == "frame":  # Too wide for a terminal otherwise.
        frame = frame.drop(columns=["estimate_low", "estimate_high", "p_value"])
    show(frame, style, str(result), *lines, caption(result.attrs), facts=facts)
    for each in more if style == Style.TABLE else ():
        print()
        print_table(facts[each])


def compare(
    game: options.Game,
    a: A,
    b: B,
    field: Field = None,
    deals: options.Deals = None,
    matches: Matches = None,
    totals: options.Totals = None,
    until: Annotated[str | None, option("--until", "decided", "Stop at the first verdict.")] = None,
    precision: Annotated[
        str | None, option("--precision", "X", "Stop once the interval is within ±X.")
    ] = None,
    margin: Annotated[
        str | None, option("--margin", "X", "Call them equal if they are within ±X.")
    ] = None,
    seat: Annotated[str | None, option("--seat", "N", "With --field: play only this seat.")] = None,
    relative: options.Relative = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    measure: options.Measure = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Say whether A is better than B, by how much, and how sure that is."""
    from sim.studies.compare import compare

    asked = _shared(rule, seed, threads, scheduler) | {"given": read_given(given, deal_file)}
    asked |= {"until": until, "precision": precision, "margin": margin, "seat": seat}
    asked |= {"totals": totals, "measures": read_named(measure), "relative": relative}
    found = compare(game, a, b, field or None, deals=deals, matches=matches, **asked)
    if style == Style.CSV:  # One row, so that the results of many commands make a table.
        import pandas as pd

        row = {
            name: each for name, each in vars(found).items() if name not in ("measures", "attrs")
        }
        row |= {"field": " ".join(found.field), "seed": found.seed, "seat": found.attrs["seat"]}
        show(pd.DataFrame([row]), style, str(found), caption(found.attrs))
        return
    unit = "deal" if matches is None else "match"
    worth = f". That is as precise as {found.worth:,.0f} played once" if found.worth else ""
    tables = counted(found.replays, "tables")
    key = f"Below, a is {found.a} and b is {found.b}."
    show_result(found, "measures", style, f"Each {unit} was played at {tables}{worth}.", key)


def tournament(
    game: options.Game,
    strategies: Annotated[
        list[str], typer.Argument(metavar="STRATEGY ...", help=f"Two or more: {_STRATEGY}")
    ],
    deals: options.Deals = None,
    matches: Matches = None,
    totals: options.Totals = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Play every strategy against every other, and rank them."""
    from sim.studies.tournament import tournament

    asked = _shared(rule, seed, threads, scheduler) | {"given": read_given(given, deal_file)}
    found = tournament(game, strategies, deals=deals, matches=matches, totals=totals, **asked)
    show_result(found, "ranking", style, more=("matrix", "pairs"))


def sweep(
    game: options.Game,
    grid: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=VALUES ...",
            help="Parameters or rules: risk=0,3,6 or risk=0..12:3 or passing=none,left/right.",
        ),
    ],
    strategy: Annotated[
        list[str] | None, option("--strategy", "S", "Who plays. For rules: once, or for each seat.")
    ] = None,
    field: Field = None,
    deals: options.Deals = None,
    matches: Matches = None,
    totals: options.Totals = None,
    relative: options.Relative = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    measure: options.Measure = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Try a grid of a strategy's parameters, or of rule options, on the same deals."""
    from sim.studies.sweep import sweep

    asked = _shared(rule, seed, threads, scheduler) | {"given": read_given(given, deal_file)}
    asked |= {"deals": deals, "matches": matches, "totals": totals, "relative": relative}
    asked["measures"] = read_named(measure)
    found = sweep(game, read_pairs(grid, "The grid's"), strategy or None, field or None, **asked)
    show_result(found, "frame", style)


def tune(
    game: options.Game,
    strategy: Annotated[str, typer.Argument(metavar="STRATEGY", help=f"The start: {_STRATEGY}")],
    field: Field = None,
    param: Annotated[
        list[str] | None, option("--param", "NAME", "Tune only these. Repeatable, or with commas.")
    ] = None,
    generations: Annotated[str, option("--generations", "N", "Default: 40.")] = "40",
    deals: Annotated[
        str | None, option("--deals", "N", "For each candidate. Default: 10000.")
    ] = None,
    population: Annotated[
        str | None, option("--population", "N", "Candidates in a generation.")
    ] = None,
    step: Annotated[
        str, option("--step", "X", "The first spread, as a share of each range. Default: 0.15.")
    ] = "0.15",
    confirm: Annotated[
        str | None, option("--confirm", "N", "Fresh deals for the result. Default: 200000.")
    ] = None,
    relative: options.Relative = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Search for a strategy's best parameters, and confirm them on fresh deals."""
    from sim.studies.tune import tune

    asked = _shared(rule, seed, threads, scheduler)
    asked |= {"params": param or None, "step": step, "relative": relative is not False}
    asked |= {"generations": generations, "population": population, "confirm": confirm}
    show_result(tune(game, strategy, field or None, deals=deals, **asked), "params", style)


def luck(
    game: options.Game,
    a: A,
    b: B,
    deals: options.Deals = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Say how much the cards decide, and how many deals skill needs to show."""
    from sim.studies.luck import luck

    asked = _shared(rule, seed, threads, scheduler) | {"given": read_given(given, deal_file)}
    show_result(luck(game, a, b, deals=deals, **asked), "shares", style)


COMMANDS = [compare, tournament, sweep, tune, luck]
