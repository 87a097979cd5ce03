"""Reading an experiment. That plays no deal."""

import pytest

import sim
from sim.report.experiments.kinds import KINDS, MOST_IN_A_FRAME
from sim.report.experiments.reading import STARTER_FILE, file_name, read_experiment

GOOD = """\
version = 1
title = "Szőke dáma"
seed = 3
deals = "2k"
games = ["Fekete dáma", "find-queen"]
strategies = ["careful", "random"]

[rules.fekete-dama]
pass_cards = 2
moon = "none"

[[chart]]
kind = "moons"
rules = { moon = "others" }
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.runs.job.Job.playing", lambda *_, **__: pytest.fail("It played."))

    def read(content, **options):
        path = tmp_path / "mine.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_experiment(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.encode("utf-8-sig"),
        GOOD.replace("\n", "\r\n").encode("utf-16"),
        GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r"),
        GOOD.replace(" = ", " =\u00a0"),
        GOOD.replace("á", "a\u0301"),
        GOOD.replace("title", "Title").replace("[[chart]]", "[[charts]]").replace("games", "game"),
    ],
    ids=["plain", "bom", "utf-16", "crlf", "cr", "no-break", "decomposed", "spellings"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    experiment = read(content)
    (request,) = [item.request for item in experiment.items]
    (rules,) = request.rule_sets
    assert (experiment.title, request.seed, request.deals) == ("Szőke dáma", 3, 2000)
    assert (rules.game, rules.pass_cards, rules.moon) == ("fekete-dama", 2, "others")
    assert list(map(str, request.strategies)) == ["careful", "random"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "```toml", "line 1: .* Delete the ``` lines"),
        ("title", "titel", "line 2, titel: .* Did you mean 'title'"),
        ("version = 1", "version = 2", "line 1, version: .* version 1, not 2"),
        ('"Szőke dáma"', "7", "line 2, title: This must be some text"),
        ('"Szőke dáma"', "“Szőke”", "line 2: .* straight quotes"),
        ('"Szőke dáma"', f'"{"x" * 201}"', "shorten it to 200"),
        ('"2k"', "2k", "line 4: .* text in quotes"),
        ('"2k"', "0.5", "line 4, deals: deals must be a whole number"),
        ('"2k"', "true", "line 4, deals: deals must be a whole number"),
        ('"2k"', "[" * 5000, "nested too deeply"),
        ("seed = 3", "seed = 3\nseed = 4", "line 4: .* once"),
        ("seed = 3", "seed = 3\nSeed = 4", "repeats 'seed'"),
        ("Fekete dáma", "fekete dama2", "line 5, games: .* Did you mean 'fekete-dama'"),
        ('"random"]', '"randum"]', "line 6, strategies: .* Did you mean 'random'"),
        ('"random"]', '"careful"]', "listed twice"),
        ('"random"]', "3]", "line 6, strategies: Give a name in quotes"),
        ('"random"]', '"gone.py"]', "line 6, .*gone.py cannot be read"),
        ("pass_cards = 2", "pass_crads = 2", "line 9, .* Did you mean 'pass_cards'"),
        ("pass_cards = 2", "pass_cards = 9", "line 9, .* from 1 to 4"),
        ("[rules.fekete-dama]", "[rules]", r"line 9, .* \[rules.hearts\]"),
        ("[[chart]]", "[chart]", "line 12, chart: .* double brackets"),
        ('kind = "moons"', 'kind = "mons"', "line 13, chart 1, kind: .* Did you mean 'moons'"),
        ('kind = "moons"', 'knid = "moons"', "line 13, chart 1, knid: .* Did you mean 'kind'"),
        ('kind = "moons"', "", "line 12, chart 1: A chart needs a kind"),
        ('"others"', '"otters"', "line 14, chart 1, rules.moon: .* Did you mean 'others'"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_place(read, old, new, message):
    with pytest.raises(sim.SimError, match=message):
        read(GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        ('kind = "moons"\nby = "seat"', "line 17, chart 2, by: Unknown key of the chart moons"),
        ('kind = "moons"\nseed = 1', "belongs at the top"),
        ('kind = "moons"\ngames = "find-queen"', "line 17, .* needs a trick game"),
        ('kind = "moons"\nseats = ["careful", "random"]', "or four, not 2"),
        ('kind = "moons"\nseats = "careful"\nstrategies = "random"', "not both"),
        ('kind = "elimination"\nplayers = [2, 14]', "line 17, .* from 2 to 13"),
        ('kind = "match-length"', "line 15, chart 2: .* vary in length"),
        ('kind = "passing-value"\ngames = "pikk-dama"', "with a pass"),
        ('kind = "queen-capture"\nstrategies = "random"', "random play alone"),
        ('kind = "scores"\ndeals = 1e14', "GB of memory"),
        ('kind = "ranking"\nstrategies = "careful"', "two strategies or more"),
        ('kind = "ranking"\nstrategies = ["lowest", "lowest:mistakes=0"]', "are one strategy"),
        ('kind = "luck"\ndeals = 10', "at least 200"),
        ('kind = "sweep"\ngames = "hearts"\nvary = { target = [50] }', "Give matches, not deals"),
        ('kind = "sweep"\nmatches = 9\ndeals = 9', "deals or matches, not both"),
        ('kind = "sweep"\ngames = "find-queen"\nmatches = 9\nvary = { jokers = [0] }', "[Mm]atch"),
        ('kind = "sweep"', "needs values to try"),
        ('kind = "sweep"\nvary = { mistakes = [0] }', "one game"),
        ('kind = "sweep"\ngames = "hearts"\nvary = { mistaks = [0] }', "Did you mean 'mistakes'"),
        ('kind = "sweep"\ngames = "hearts"\nvary = { mistakes = [2] }', "from 0 to 1"),
        ('kind = "sweep"\ngames = "hearts"\nvary = { mistakes = [0, 0] }', "a value twice"),
        ('kind = "sweep"\ngames = "hearts"\nvary = { trick_points = "1..99" }', "room for 40"),
    ],
)
def test_a_chart_that_cannot_be_made_is_refused(read, chart, message):
    with pytest.raises(sim.SimError, match=message):
        read(f"{GOOD}[[chart]]\n{chart}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "#" * 1_000_000, "over 1 MB"),
        (GOOD.encode("cp1250"), "line 2: this is not UTF-8"),
        (b"", "is empty"),
    ],
    ids=["large", "code-page", "empty"],
)
def test_a_file_that_cannot_be_read_is_refused(read, content, message):
    with pytest.raises(sim.SimError, match=message):
        read(content)


def test_without_charts_it_has_all_that_suit(read):
    names = [item.name for item in read('games = "pikk-dama"\nstrategies = "careful"').items]
    assert names == [
        *("queen-capture", "queen-timing", "scores", "moons", "seat-advantage", "card-values")
    ]


def test_a_chart_of_whole_frames_takes_no_more_than_fit(read):
    items = read('games = "hearts"\nstrategies = "careful"\ndeals = 1e14').items
    sizes = {item.name: item.request.deals for item in items}
    assert (sizes["queen-capture"], sizes["scores"]) == (10**14, MOST_IN_A_FRAME)


@pytest.mark.slow
def test_a_sweep_can_play_matches(read, monkeypatch):
    chart = 'kind = "sweep"\ngames = "hearts"\nmatches = 90\nvary = { target = [50] }'
    item = read(f"{GOOD}[[chart]]\n{chart}", deals=40).items[1]
    monkeypatch.undo()  # This one plays.
    found = item.kind.make(item.request)
    played = sim.matches("hearts", 40, seats="careful", rules={"target": 50}, seed=3)
    assert found.data.set_index("measure")["estimate"]["deals"] == played["deals"].mean()
    assert "40 matches" in found.note


def test_rules_of_a_game_that_is_not_played_are_refused(read):
    text = GOOD.replace("[rules.fekete-dama]", "[rules.hearts]")
    with pytest.raises(sim.SimError, match=r"line 8, rules\.hearts: No chart plays"):
        read(text)
    assert read(f'{text}games = "hearts"').items[0].request.rule_sets[0].pass_cards == 2


def test_too_small_a_cap_is_no_fault_of_the_file():
    with pytest.raises(sim.SimError, match=r"^--deals 100 is too few: .* at least 200"):
        read_experiment(deals=100)


def test_a_rule_that_is_set_is_not_run_through_its_values(read):
    text = '[rules.find-queen]\nplayers = 3\n[[chart]]\nkind = "elimination"'
    cases = [(rules.players, rules.revival) for rules, _ in read(text).items[0].request.cases()]
    assert cases == [(3, "last-returns"), (3, "both-return")]


def test_a_large_table_gets_its_decks_unless_the_file_sets_them(read):
    def tables(text):
        return [(r.players, r.decks) for r, _ in read(text).items[0].request.cases()]

    chart = '[[chart]]\nkind = "game-length"\n'
    assert tables(chart + "players = [5, 6, 10]") == [(5, 1), (6, 2), (10, 3)]
    assert tables("[rules.find-queen]\nplayers = 9\ndecks = 3\ndraws.K = 3\n" + chart) == [(9, 3)]
    with pytest.raises(sim.SimError, match="set decks=2"):
        read(chart + "players = [9]\nrules = { decks = 1 }")
    with pytest.raises(sim.SimError, match="too large for exact odds"):
        read('[[chart]]\nkind = "convergence"\nplayers = 13')


def test_a_strategy_file_is_found_beside_the_experiment(read, tmp_path):
    (tmp_path / "bots").mkdir()
    source = "from sim.kit import *\n@strategy\ndef meek(view):\n    return lowest(view.legal)\n"
    (tmp_path / "bots" / "mine.py").write_text(source)
    request = read(GOOD.replace('"random"', '"bots/mine.py:mistakes=0.5"')).items[0].request
    assert str(request.strategies[1]) == "bots/mine.py:meek:mistakes=0.5"


def test_the_command_caps_the_size_and_replaces_the_seed(read):
    experiment = read(GOOD, deals="500", seed="9")
    assert (experiment.items[0].request.deals, experiment.items[0].request.seed) == (500, 9)
    assert experiment.overrides == ["--deals", "500", "--seed", "9"]
    fresh = read(GOOD.replace("seed = 3", ""))
    assert fresh.overrides == ["--seed", str(fresh.seed)]


@pytest.mark.parametrize(
    ("text", "name"),
    [("../Szőke $dáma/", "szoke-dama"), ("NUL", "nul-chart"), ("♠", "chart"), ("Moons", "moons-2")],
)
def test_file_names_are_plain_and_distinct(text, name):
    assert file_name(text, ["moons"]) == name


def test_the_default_opens_with_two_charts_and_the_starter_reads():
    items = read_experiment().items
    assert [item.name for item in items[:2]] == ["find-queen-elimination", "queen-capture"]
    assert all(item.request.deals >= 10**6 for item in items if "queen" in item.name)
    only_in_reports = {name.replace("-", "_") for name in KINDS} - {*sim.plots.__all__}
    assert only_in_reports == {"measure", "what_if", "guards", "maxims"}
    assert len(read_experiment(STARTER_FILE).items) == 5


def test_rules_that_need_each_other_are_read_together(read):
    rules = '{ remove = "2C", players = 3, reset_to = 0, target = -50 }'
    text = f'games = "pikk-dama"\n[[chart]]\nkind = "moons"\nrules = {rules}\n'
    assert read(text).items[0].request.rule_sets[0].shape.hand == 17
