"""A flag that cannot act in the run asked for is refused, and never dropped in silence."""

import pytest

from tests.cli.command import as_json, output, refusal

ADVICE = "advise hearts Q32.A94.K752.J86 --played '2C 9C' --worlds 8"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run hearts --matches 2 --given '0: QS'", "single deals only"),
        ("replay hearts --seed 1 --match 0 --given '0: QS'", "single deals only"),
        ("run hearts --deals 2 --deals=3", "--deals is given twice"),
        ("compare hearts lowest random --relative --no-relative", "--relative is given twice"),
        ("compare hearts lowest random --matches 2 --relative", "relative is for deals"),
        ("run hearts --threads 2 --scheduler tcp://127.0.0.1:1", "Leave one of the two out"),
        (f"{ADVICE} --seat 1", "seat 2 is to play, not seat 1"),
    ],
)
def test_it_is_refused(line, message):
    assert message in refusal(line)


def test_top_acts_in_every_format():
    assert len(as_json(f"{ADVICE} --top 2")["rows"]) == 2
    assert len(output(f"{ADVICE} --top 1 --format csv").splitlines()) == 2
    assert len(as_json(ADVICE)["rows"]) == 3
