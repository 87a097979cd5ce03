"""What a review has to assume about a record, or allow for in it."""

import collections
from collections.abc import Iterator

from sim.common.inputs import Attrs
from sim.games.in_words import changed_options, rules_text
from sim.games.records.record import RecordedDeal
from sim.games.rules import TrickRules


def _share(some: int, records: list[RecordedDeal]) -> str:
    return f"{some:,} of its {len(records):,} deals" if len(records) > 1 else "its deal"


def _assumed(records: list[RecordedDeal], rules: TrickRules) -> Iterator[str]:
    if not records[0].rules_known:
        changes = "with no other change" if changed_options(rules) else "with its standard rules"
        yield f"The record names no rules, so it is taken to be {rules_text(rules)}, {changes}."
    unpassed = sum(each.passing == "none" and not each.pass_known for each in records)
    if unpassed and rules.has_pass:
        yield (
            f"The record does not say what was passed in {_share(unpassed, records)}, so the play "
            "is judged as if nobody had passed. A column dealt_to, or a Pass tag in PBN, says it."
        )
    cards = (sum(card is not None for trick in each.tricks for card in trick) for each in records)
    if short := sum(count < rules.shape.last_trick for count in cards):
        yield f"Play stops early in {_share(short, records)}; the rest counts as losing nothing."


def about_record(records: list[RecordedDeal], rules: TrickRules) -> Attrs:
    """What `attrs` say of it."""
    about: Attrs = {"assumed": list(_assumed(records, rules))}
    # A board is the same whichever way it is turned on the table.
    times = collections.Counter(frozenset(each.hands) for each in records).values()
    if len(times) < len(records):
        copies = sum(count * count for count in times) / len(records)
        about["repeats"] = {"distinct": len(times), "copies": copies}
    return about
