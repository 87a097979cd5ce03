"""Rules as people type them, and bad input refused before any work starts."""

import pytest
from hypothesis import given

import sim
from sim.games.in_words import changed_options, in_words
from sim.games.presets import GAMES, read_rules
from sim.runs.job import Job
from tests.engine.support import examples, games, house_rules


@pytest.fixture
def no_work(monkeypatch):
    def fail(*_, **__):
        pytest.fail("work started")

    monkeypatch.setattr(Job, "compile", fail)
    monkeypatch.setattr(Job, "playing", fail)


@pytest.mark.parametrize(
    ("typed", "game"),
    [
        *((name, "fekete-dama") for name in ("Fekete dáma", "FEKETE_DÁMA", "Fekete da\u0301ma")),
        *((name, "fekete-macska") for name in ("hearts", " Hearts\n", "feketemacska")),
        ("Pikk dáma – trump", "pikk-dama-trump"),
        ("Find\u00a0Queen", "find-queen"),
    ],
)
def test_names_of_games(typed, game):
    assert read_rules(typed).game == game


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"Passing": "None"}, {"passing": ["none"]}),
        ({"passing": None}, {"passing": ["none"]}),
        ({"passing": "Left, none"}, {"passing": ["left", "none"]}),
        ({"passing": "['left', 'none']"}, {"passing": ["left", "none"]}),
        ({"passing": ("left", None)}, {"passing": ["left", "none"]}),
        ({"pass-cards": "2"}, {"pass_cards": 2}),
        ({"hearts must break": "No"}, {"hearts_must_break": False}),
        ({"first_trick_points": 1}, {"first_trick_points": True}),
        ({"direction": "counter-clockwise"}, {"direction": "counterclockwise"}),
        ({"trump": "Spades", "moon": None}, {"trump": "spades", "moon": "none"}),
        ({"card_points": "J♦: −10"}, {"card_points": {"JD": -10}}),
        ({"card_points": '{"jd": -10, "10c": 5}'}, {"card_points": {"JD": -10, "TC": 5}}),
        ({"card_points.JD": "-10", "card_points.2C": 0}, {"card_points": {"JD": -10}}),
        ({"target": "1k"}, {"target": 1000}),
        ({"target": "off", "match_deals": 4.0}, {"match_deals": 4}),
    ],
    ids=ascii,
)
def test_rules_as_typed(typed, clean):
    assert read_rules("hearts", typed) == read_rules("hearts", clean) != read_rules("hearts")


@pytest.mark.parametrize(
    ("game", "rules", "ending"),
    [
        ("hearts", {"match_deals": 5}, (None, 5)),
        ("hearts", {"match_deals": 5, "target": 100}, (100, 5)),
        ("hearts", {"match_deals": None}, (100, None)),
        ("hearts", {"target": None}, (None, None)),
        ("pikk-dama", {"target": 200}, (200, None)),
        ("pikk-dama", {"target": None}, (None, 12)),
    ],
)
def test_an_ending_replaces_the_games_own(game, rules, ending):
    found = read_rules(game, rules)
    assert (found.target, found.match_deals) == ending
    assert read_rules(game, changed_options(found)) == found


@examples(100)
@given(games, house_rules)
def test_rules_read_back_from_their_record_and_from_their_text(game, options):
    rules = read_rules(game, options)
    assert read_rules(game, rules.options()) == rules
    assert read_rules(game, changed_options(rules)) == rules
    assert all(topic.text.endswith(".") for topic in in_words(rules))


@pytest.mark.parametrize("game", GAMES)
def test_the_words_cover_every_option(game):
    rules = read_rules(game)
    named = [name for topic in in_words(rules) for name in topic.options]
    assert sorted(named) == sorted(rules.options())


BAD = [
    ({"game": "harts"}, "Unknown game 'harts'. Did you mean 'hearts'"),
    ({"game": None}, "Unknown game None. Choose from: fekete-macska"),
    ({"game": "x" * 10**6}, "Unknown game 'xxx"),
    ({"rules": {"pasing": "none"}}, "'pasing'. Did you mean 'passing'"),
    ({"rules": {"jokers": 4}}, "Unknown fekete-macska rule 'jokers'"),
    ({"rules": {"game": "pikk-dama"}}, "Unknown fekete-macska rule 'game'"),
    ({"rules": {3: 4}}, "rule 3"),
    ({"rules": "passing=none"}, "rules must be a mapping"),
    ({"rules": {"moon": "flip", "Moon": "none"}}, "moon is given twice"),
    ({"rules": {"moon.x": "flip"}}, "moon has no part 'x'"),
    ({"rules": {"moon": "flop"}}, "'flop'. Did you mean 'flip'"),
    ({"rules": {"passing": "lfet"}}, "Did you mean 'left'"),
    ({"rules": {"passing": []}}, "passing must list 1 to 24"),
    ({"rules": {"passing": {"left", "right"}}}, "passing must list 1 to 24"),
    ({"rules": {"passing": ["left"] * 25}}, "passing must list 1 to 24"),
    ({"rules": {"passing": range(10**15)}}, "passing must list 1 to 24"),
    ({"rules": {"pass_cards": 5}}, "pass_cards must be a whole number from 1 to 4, not 5"),
    ({"rules": {"pass_cards": True}}, "pass_cards must be a whole number"),
    ({"rules": {"must_trump": "maybe"}}, "must_trump must be true or false, not 'maybe'"),
    ({"rules": {"must_trump": 10**5000}}, "must_trump must be true or false"),
    ({"rules": {"trick_points": 2.5}}, "trick_points must be a whole number"),
    ({"rules": {"card_points": {"ZZ": 1}}}, "'ZZ' is not a card"),
    ({"rules": {"card_points": {"JD": 1, "J♦": 2}}}, "names JD twice"),
    ({"rules": {"card_points": ["JD"]}}, "card_points must give cards their points"),
    ({"rules": {"card_points": {"QS": 2**31}}}, "card_points for QS must be a whole number"),
    ({"rules": {"card_points": {"QS": 20_000, "JD": -20_000}}}, "could overflow"),
    ({"rules": {"trick_points": 3000}}, "could overflow"),
    ({"rules": {"no_trick_bonus": -30_000}}, "could overflow"),
    ({"rules": {"target": 0}}, "target cannot be 0"),
    ({"rules": {"target": 2**31}}, "target must be a whole number"),
    ({"rules": {"match_deals": 0}}, "match_deals must be a whole number from 1"),
    ({"rules": {"max_deals": None}}, "max_deals must be a whole number"),
    ({"seats": "carefull"}, "'carefull'. Did you mean 'careful'"),
    ({"seats": ["random"] * 3}, "or four, not 3"),
    ({"seats": "careful:rsk=1"}, "Did you mean 'risk'"),
    ({"seats": "random:mistakes=2"}, "mistakes must be a number from 0 to 1"),
    ({"seats": 7}, "7 is not a strategy"),
    *(({"count": count}, "must be a whole number from 1") for count in (0, -5, 2.5, "lots", True)),
    *(({"seed": seed}, "seed must be a whole number") for seed in (-1, 2**64, 0.5, "abc")),
    *(({"threads": threads}, "threads must be a whole") for threads in (0, -1, 1.5, 10**6)),
]


@pytest.mark.parametrize(("arguments", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_is_refused_before_any_work(arguments, message, no_work):
    how = {"seats": "random"} | arguments
    game, count = how.pop("game", "hearts"), how.pop("count", 10)
    for run in (sim.simulate, sim.summarize, sim.matches, sim.plays):
        with pytest.raises(sim.SimError, match=message) as refusal:
            run(game, count, **how)
        assert isinstance(refusal.value, ValueError)
        assert len(str(refusal.value)) < 500


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"players": 6}, "from 2 to 5, not 6: set decks=2"),
        ({"players": 1}, "from 2 to 13, not 1"),
        ({"jokers": 9}, "jokers must be a whole number from 0 to 8, not 9"),
        ({"players": 10, "decks": 2}, "10 players need 9 queens"),
        ({"decks": 4}, "decks must be a whole number from 1 to 3"),
        ({"draws": {"K": 10}}, "draws for K must be a whole number from 0 to 9"),
        ({"draws": "QS:1"}, "Write queen"),
        ({"draws.Q": 1}, "Write queen"),
        ({"draws": "K:1", "draws.king": 2}, "names K twice"),
        ({"draws": {"hearts": 1}}, "a rank .*, not 'hearts'"),
        ({"draws": 3}, "as in K:3"),
        ({"revival": "both"}, "Did you mean 'both-return'"),
        ({"passing": "none"}, "Unknown find-queen rule 'passing'"),
    ],
)
def test_bad_find_queen_rules(rules, message, no_work):
    for run in (sim.simulate, sim.summarize, sim.exact):
        with pytest.raises(sim.SimError, match=message):
            run("find-queen", rules=rules)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sim.simulate("find-queen", 10, seats="random"), "takes no strategies"),
        (lambda: sim.matches("find-queen", 10), "needs a trick game"),
        (lambda: sim.plays("find-queen"), "needs a trick game"),
        (lambda: sim.matches("hearts", 10, rules={"target": None}), "no ending"),
        (lambda: sim.matches("pikk-dama", 10, rules={"match_deals": 2000}), "Raise max_deals"),
        (lambda: sim.plays("hearts", first=-1), "first must be a whole number"),
        (lambda: sim.plays("hearts", 2, first=10**15 - 1), "last deal"),
        (lambda: sim.simulate("hearts", 10**13), "GB of memory.*summarize"),
        (lambda: sim.simulate("find-queen", 10**13), "GB of memory"),
        (lambda: sim.matches("hearts", 10**13), "GB of memory"),
        (lambda: sim.plays("hearts", 10**11), "GB of memory"),
    ],
)
def test_work_that_cannot_be_done(call, message, no_work):
    with pytest.raises(sim.SimError, match=message):
        call()
