"""`queensim run`."""

from sim.cli import options
from sim.cli.options import Style, read_given, read_pairs
from sim.cli.output import caption, show


def run(
    game: options.Game,
    deals: options.Deals = None,
    seats: options.Seats = None,
    rule: options.Rule = None,
    seed: options.Seed = None,
    given: options.Given = None,
    deal_file: options.DealFile = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    style: options.Format = Style.TABLE,
) -> None:
    """Play many deals and print their summary."""
    from sim.runs.api import summary_of
    from sim.runs.job import make_job

    cards = read_given(given, deal_file)
    job = make_job(game, seats=seats or None, rules=read_pairs(rule), seed=seed, given=cards)
    summary = summary_of(job, deals, threads, scheduler)
    show(summary, style, caption(summary.attrs))


COMMANDS = [run]
