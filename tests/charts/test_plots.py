"""`sim.plots` as a user calls it."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import sim
from sim.charts import find_queen, queen
from sim.charts.draw import figure as layout
from tests.report.support import ARGUMENTS, deals, pile, svg, table, tournament, words


def assert_inside(figure):
    with layout.styled():
        FigureCanvasAgg(figure).draw()
        drawn = figure.get_tightbbox()
    width, height = figure.get_size_inches()
    assert drawn.x0 > -0.02 and drawn.x1 < width + 0.02
    assert drawn.y0 > -0.02 and drawn.y1 < height + 0.02


def assert_no_words_overlap(figure):
    with layout.styled():
        FigureCanvasAgg(figure).draw()
        texts = [*figure.texts]
        for ax in figure.axes:
            ticks = (tick.label1 for axis in (ax.xaxis, ax.yaxis) for tick in axis._update_ticks())
            texts += [*ax.texts, ax._left_title, ax.xaxis.label, ax.yaxis.label, *ticks]
        shown = [text for text in texts if text.get_visible() and text.get_text()]
        boxes = {text: Text.get_window_extent(text).padded(-1.5) for text in shown}
    for one, other in itertools.combinations(boxes, 2):
        assert not boxes[one].overlaps(boxes[other]), (one.get_text(), other.get_text())


# One for each way to lay a chart out.
QUICK = "elimination", "queen_capture", "ranking", "comparison"
each_chart = pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in ARGUMENTS],
)


def test_every_public_chart_is_tested():
    assert sorted(ARGUMENTS) == sorted(sim.plots.__all__)


@pytest.mark.filterwarnings("error")
@each_chart
def test_a_chart_says_what_was_played_and_changes_no_setting(name):
    arguments, before = ARGUMENTS[name](), dict(mpl.rcParams.copy())
    figure = getattr(sim.plots, name)(*arguments)
    assert_inside(figure)
    text = words(figure)
    assert ("exact odds" if name in ("elimination", "revival") else "95%") in text
    of_pile = name in ("elimination", "revival", "game_length", "convergence")
    named = ["Find Queen", "4 players"] if of_pile else ["Hearts", "careful"]
    assert all(each in text for each in named)

    own = Figure(figsize=(9, 6))
    assert getattr(sim.plots, name)(*arguments, ax=own.subplots()) is own
    assert all(each in words(own) for each in named)
    assert_inside(own)
    assert dict(mpl.rcParams.copy()) == before


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("language", ["en", "hu", "pt-BR"])
@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_chart_fits_a_column(name, language):
    options = {"size": (3.4, 4), "subtitle": "Below", "note": "Ours", "language": language}
    figure = getattr(sim.plots, name)(*ARGUMENTS[name](), **options)
    assert tuple(figure.get_size_inches()) == (3.4, 4)
    assert [text.get_text() for text in figure.texts[1:]] == ["Below", "Ours"]
    assert_inside(figure)
    assert_no_words_overlap(figure)


def test_a_size_may_leave_the_height_open():
    figure = sim.plots.estimates(table(0.5, 0.3, 0.1), size=(3.4, None))
    assert figure.get_figwidth() == 3.4
    assert_inside(figure)
    assert_no_words_overlap(figure)


@pytest.mark.slow
def test_a_size_that_is_too_low_gets_a_warning():
    with pytest.warns(UserWarning, match="too small to read"):
        assert_inside(sim.plots.queen_capture(deals(), size=(1.5, 1.5)))


def test_panels_of_percentages_share_a_scale_and_keep_their_names():
    common, rare = table(0.5, 0.3, 0.1), table(0.02, 0.03, 0.04).assign(measure="shoots")
    both = pd.concat([common, rare])
    both.attrs["measures"] += [{"name": "shoots", "type": "truth"}]
    left, right = sim.plots.estimates(both).axes
    assert left.get_ylim() == right.get_ylim()
    assert [ax.get_title("left") for ax in (left, right)] == ["Caught", "Shoots"]
    assert "caught, by spades" in words(sim.plots.estimates(common))


def test_a_comparison_shows_its_lead_once_and_takes_a_list():
    (result,) = ARGUMENTS["comparison"]()
    text, lead = words(sim.plots.comparison(result)), f"{result.advantage:.1f}"
    assert f"“careful” beats “random” by {lead} points" in text and f"−{lead}" not in text
    other = sim.compare("hearts", "random", "careful", deals=400, seed=5)
    text = words(sim.plots.comparison([result, other]))
    assert "random against careful" in text and f"−{lead}" in text


def test_a_negative_number_stands_on_the_negative_side():
    figure = sim.plots.seat_advantage(deals(("random", "random", "careful", "random")))
    assert_no_words_overlap(figure)
    (ax,) = figure.axes
    zero = ax.transData.transform((0, 0))[0]
    left = [text.get_window_extent().x1 < zero for text in ax.texts]
    assert left == [text.get_text().startswith("−") for text in ax.texts] == [1, 1, 0, 1]


def test_a_users_settings_do_not_reach_a_chart():
    plain = svg(sim.plots.moons(deals()))
    with mpl.rc_context({"font.size": 30, "axes.grid": True, "savefig.bbox": "tight"}):
        assert svg(sim.plots.moons(deals())) == plain


def test_charts_on_two_threads_change_no_setting():
    before, plain = dict(mpl.rcParams.copy()), svg(sim.plots.moons(deals()))
    second_is_in, first_is_out = threading.Event(), threading.Event()

    def second():
        with layout.styled():
            second_is_in.set()
            first_is_out.wait()

    with ThreadPoolExecutor(2) as pool:
        with layout.styled():  # The worst order: the thread that comes in last leaves last.
            pool.submit(second)
            second_is_in.wait(0.2)
        first_is_out.set()
        assert list(pool.map(lambda _: svg(sim.plots.moons(deals())), range(2))) == [plain] * 2
    assert dict(mpl.rcParams.copy()) == before


def test_a_font_reaches_every_word_on_a_users_axes():
    ax = Figure().subplots()
    sim.plots.queen_timing(deals(), ax=ax, font="DejaVu Serif").draw_without_rendering()
    texts = [ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels()]
    assert {text.get_fontname() for text in [*texts, *ax.texts]} == {"DejaVu Serif"}


def test_each_panel_can_have_its_own_axes():
    axes = Figure().subplots(1, 3)
    sim.plots.queen_capture(deals(), ax=axes)
    firsts = [ax.get_yticklabels()[0].get_text() for ax in axes[:2]]
    assert [" ".join(each.split()) for each in firsts] == ["the queen alone", "to the left"]
    assert not axes[2].axison


@pytest.mark.parametrize("without_moons", [None, True, False])
def test_the_bar_is_the_frames_own_rate(without_moons):
    frame, ax = deals(), Figure().subplots()
    figure = sim.plots.queen_capture(frame, by="spades", without_moons=without_moons, ax=ax)
    assert ("or shoots the moon" in words(figure)) == (without_moons is False)
    caught = frame["queen_taker"] == frame["queen_holder"]
    if without_moons is not False:
        caught &= frame["shooter"].isna()
    expected = caught.groupby(frame["holder_spades"].clip(upper=7)).mean()
    bars = [path.get_extents() for path in ax.collections[0].get_paths()]
    first = bars[:: len(bars) // len(expected)]
    assert [bar.x1 for bar in first] == pytest.approx(list(expected))


@pytest.mark.slow
def test_a_summary_says_that_it_counts_moons():
    summary = sim.summarize("hearts", 500, seats="random", seed=5, threads=1)
    assert "or shoots the moon" in words(sim.plots.queen_capture([summary, deals()]))
    for frames, asked in [(summary, True), ([deals(), summary], None)]:
        with pytest.raises(sim.SimError, match="A summary cannot tell"):
            sim.plots.queen_capture(frames, without_moons=asked)


@pytest.mark.slow
def test_a_game_without_a_pass_has_no_directions_to_compare():
    frame = deals(game="pikk-dama")
    with pytest.raises(sim.SimError, match="no pass"):
        sim.plots.queen_capture(frame, by="passing")
    chart = queen.captures(frame, "passing")  # As an experiment has it.
    assert set(chart.panels[0].rows["key"]) == {"no pass"}


@pytest.mark.parametrize("own_axes", [False, True])
def test_dollars_and_markup_stay_text(own_axes):
    frame = deals().copy()
    frame.attrs["seats"] = [r"_$\broken{$"] * 4
    ax = Figure().subplots() if own_axes else None
    figure = sim.plots.moons([frame, deals("random")], title=r"$5 <b> \frac$", ax=ax)
    figure.draw_without_rendering()  # Broken mathematics would raise.
    assert r"$5 <b> \frac$" in words(figure)
    assert r"% _$\broken{$" in words(figure)


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
@pytest.mark.parametrize("width", [layout.WIDE, layout.NARROW])
def test_long_names_and_rules_stay_on_the_figure(width):
    frames = []
    for at in range(8):
        frames.append(deals().copy())
        frames[-1].attrs["seats"] = [f"{'W' * 40}.py:strategy:risk={at}"] * 4
        frames[-1].attrs["rules"] |= {"card_points": dict.fromkeys(["JD", "TC", "AS", "KS"], 7)}
    assert_inside(layout.new_figure(queen.queen_capture(frames), width))
    assert_inside(layout.new_figure(find_queen.elimination(pile(5)), width))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["queen_capture", "scores", "seat_advantage", "convergence"])
def test_one_deal_is_charted_without_nan(name):
    frame = pile(size=1) if name == "convergence" else deals(size=1)
    figure = getattr(sim.plots, name)(frame)
    figure.draw_without_rendering()
    assert "nan" not in words(figure).lower()


@pytest.mark.slow
def test_a_stored_run_gives_the_same_chart(tmp_path):
    sim.store("hearts", tmp_path / "run", deals=len(deals()), seats="careful", seed=5)
    stored = sim.load(tmp_path / "run")
    assert svg(sim.plots.queen_capture(stored)) == svg(sim.plots.queen_capture(deals()))


@pytest.mark.slow
def test_batches_are_refused_with_advice_that_works(tmp_path):
    sim.store("hearts", tmp_path, deals=100, seats="careful", seed=5)
    with pytest.raises(sim.SimError, match=r"batches of one run.* summary=True"):
        sim.plots.moons(sim.load(tmp_path, batch=30))
    with pytest.raises(sim.SimError, match=r"batches of one run.* columns=\['queen_trick'\]"):
        sim.plots.queen_timing(sim.load(tmp_path, batch=30))
    assert queen.queen_timing(sim.load(tmp_path, columns=["queen_trick"])).data["n"][0] == 100


def test_a_chart_shows_in_a_notebook():
    assert sim.plots.moons(deals())._repr_png_().startswith(b"\x89PNG")


def test_random_play_alone_is_flagged():
    assert "random play alone" in words(sim.plots.queen_timing(deals("random")))
    assert "random play alone" not in words(sim.plots.queen_timing([deals("random"), deals()]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sim.plots.scores(pile()), "on a trick game; this one has no 'score_0'"),
        (lambda: sim.plots.elimination(deals()), "find-queen"),
        (lambda: sim.plots.scores("hearts"), "needs a frame .* not 'hearts'"),
        (lambda: sim.plots.scores([]), "no frame"),
        (lambda: sim.plots.scores(deals().head(0)), "no rows"),
        (lambda: sim.plots.scores(pd.DataFrame(deals().to_dict())), "lost its attrs"),
        (lambda: sim.plots.moons([deals(), deals()]), "could not tell them apart"),
        (lambda: sim.plots.moons(deals().describe()), "not statistics"),
        (lambda: sim.plots.scores(deals().describe().reset_index()), "not statistics"),
        (lambda: sim.plots.scores(deals().groupby("opener").max(True)), "not statistics"),
        (lambda: sim.plots.moons(deals(), size=(340, 200)), "1.5 to 40 inches"),
        (lambda: sim.plots.moons(deals(), size=(4, 3), ax=Figure().subplots()), "size or ax"),
        (lambda: sim.plots.moons(deals(), ax=3), "one Matplotlib Axes"),
        (lambda: sim.plots.queen_capture(deals(), ax=[Figure().subplots()] * 2), "Axes twice"),
        (lambda: sim.plots.queen_capture(deals().drop(columns="shooter")), "column 'shooter'"),
        (lambda: sim.plots.queen_capture(deals(), by="spaeds"), "Did you mean 'spades'"),
        (lambda: sim.plots.ranking(tournament().ranking), "sim.tournament returns, not a frame"),
        (lambda: sim.plots.queen_passing(deals(), deals()), "Check their order"),
        (lambda: sim.plots.passing_value(deals(), deals(size=100)), "same deals played twice"),
        (lambda: sim.plots.passing_value(deals(), deals("random")), "other seats"),
    ],
)
def test_the_wrong_input_is_refused(call, message):
    with pytest.raises(sim.SimError, match=message):
        call()
