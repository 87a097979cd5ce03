"""What the engine's tests share: drawn rule sets, and frames as plain rows."""

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from tests.naive.tricks import GAMES, PACK, RANKS, SUITS

NO_HEARTS = {rank + "H": 0 for rank in RANKS}
_OPTIONS = {
    "goal": st.sampled_from(["low", "high"]),
    "direction": st.sampled_from(["clockwise", "counterclockwise"]),
    "passing": st.lists(
        st.sampled_from(["left", "right", "across", "none"]), min_size=1, max_size=5
    ),
    "pass_cards": st.integers(1, 4),
    "opening": st.sampled_from(["two-of-clubs", "after-dealer"]),
    "first_trick_points": st.booleans(),
    "hearts_must_break": st.booleans(),
    "queen_breaks_hearts": st.booleans(),
    "hearts_instead_of_queen": st.booleans(),
    "trump": st.sampled_from(["none", *SUITS]),
    "must_trump": st.booleans(),
    "trick_points": st.integers(-300, 300),
    "no_trick_bonus": st.integers(-1000, 1000),
    "moon": st.sampled_from(["others", "flip", "choose", "none"]),
    "moon_points": st.none() | st.integers(1, 500),
    "sun_points": st.none() | st.integers(1, 500),
    # Without points on the hearts few penalty cards are left, so moons are common.
    "card_points": st.builds(
        dict.__or__,
        st.sampled_from([{}, NO_HEARTS]),
        st.dictionaries(st.sampled_from(["QS", "2C", *PACK]), st.integers(-3000, 3000), max_size=6)
        | st.dictionaries(st.sampled_from([*SUITS, "QS", "AH"]), st.integers(-99, 99), max_size=3),
    ),
}
games = st.sampled_from(list(GAMES))
house_rules = st.fixed_dictionaries({}, optional=_OPTIONS)
seeds = st.integers(0, 2**64 - 1)


def examples(count, *, shrink=True):
    """The same `count` examples on every run."""
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate, *([Phase.shrink] if shrink else [])],
    )


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def frame_of(job, first, count):
    """The rows of a run from any number on."""
    return job.play(first, count).frame(first)


def hands_of(plays):
    """The hands dealt in one deal's frame of plays."""
    return [sorted(plays.card[plays.dealt_to == seat], key=PACK.index) for seat in range(4)]


@st.composite
def other_tables(draw):
    """House rules for three to six players, with the usual pack for that table or a shorter one."""
    players, rules = draw(st.integers(3, 6)), dict(draw(house_rules))
    if hand := draw(st.none() | st.integers(5, min(52 // players, 17))):
        spare = draw(st.permutations([card for card in PACK if card not in ("QS", "AC")]))
        rules["remove"] = spare[: 52 - players * hand]
    if players % 2 and "passing" in rules:
        rules["passing"] = [each.replace("across", "left") for each in rules["passing"]]
    return rules | {"players": players}
