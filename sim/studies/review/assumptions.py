"""What a review has to assume about a record, or allow for in it."""

import collections
from collections.abc import Iterator

from sim.common.inputs import Attrs
from sim.games.in_words import changed_options, rules_text
from sim.games.records.record import RecordedDeal, names_in_words
from sim.games.rules import TrickRules


def _share(some: int, records: list[RecordedDeal]) -> str:
    return f"{some:,} of its {len(records):,} deals" if len(records) > 1 else "its deal"


def _names(records: list[RecordedDeal]) -> tuple[str, ...]:
    """What the record calls the seats, if it is the same in every deal."""
    return records[0].names if len({each.names for each in records}) == 1 else ()


def _assumed(records: list[RecordedDeal], rules: TrickRules) -> Iterator[str]:
    if not records[0].rules_known:
        changes = "with no other change" if changed_options(rules) else "with its standard rules"
        yield f"The record names no rules, so it is taken to be {rules_text(rules)}, {changes}."
    if not all(each.seats_known for each in records):
        yield "The record names no seats, so in each deal seat 0 is whoever led the first trick."
    if names := _names(records):
        yield names_in_words(names)
    elif records[0].names:
        yield (
            "The players sit in the order in which a deal's first trick lists them, and that "
            "changes. To follow one of them, give the name as seat."
        )
    unpassed = sum(each.passing == "none" and not each.pass_known for each in records)
    if unpassed and rules.has_pass:
        yield (
            f"The record does not say what was passed in {_share(unpassed, records)}, so the play "
            "is judged as if nobody had passed. A column dealt_to or passes says it, or in PBN a "
            "Pass tag."
        )
    cards = (sum(card is not None for trick in each.tricks for card in trick) for each in records)
    if short := sum(count < rules.shape.last_trick for count in cards):
        yield f"Play stops early in {_share(short, records)}; the rest counts as losing nothing."


def about_record(records: list[RecordedDeal], rules: TrickRules) -> Attrs:
    """What `attrs` say of it."""
    about: Attrs = {"assumed": list(_assumed(records, rules))}
    if names := _names(records):
        about["names"] = list(names)
    # A board is the same whichever way it is turned on the table.
    times = collections.Counter(frozenset(each.hands) for each in records).values()
    if len(times) < len(records):
        copies = sum(count * count for count in times) / len(records)
        about["repeats"] = {"distinct": len(times), "copies": copies}
    return about
