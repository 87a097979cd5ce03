"""Recorded deals are read as people and programs write them, and an illegal one is named."""

import functools
import re

import pandas as pd
import pytest

import sim
from sim.games.deal_files import read_deal_file
from sim.games.records import read_records
from tests.cli.command import output, queensim, refusal


@functools.cache
def cards():
    """A deal with a pass, and one without."""
    return sim.plays("hearts", 4, seats="careful", seed=1).query("deal in (1, 3)")


def read(plays, game="hearts", rules=None):
    """What the deals say, without the order of turns, which PBN leaves to the rules."""
    return [record[:6] for record in read_records(plays, game, rules)[1]]


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "record").write_bytes(text.encode(encoding))
    return tmp_path / "record"


@functools.cache
def replayed(form, deal=None):
    if deal is None:
        return "".join(replayed(form, deal) for deal in (1, 3))
    return output(f"replay hearts --seed 1 --seats careful --format {form} --deal {deal}")


@pytest.mark.parametrize("form", ["pbn", "csv", "json"])
def test_what_replay_writes_is_read_back(form, tmp_path):
    assert read(saved(tmp_path, replayed(form))) == read(cards())


def test_pbn_gets_the_frames_review_and_serves_as_a_deal_file(tmp_path):
    path = saved(tmp_path, replayed("pbn"))
    asked = {"deals": 1, "seat": 2, "worlds": 16, "seed": 1}
    found = sim.review("hearts", plays=path, **asked)
    pd.testing.assert_frame_equal(found, sim.review("hearts", plays=cards(), **asked))
    assert [tuple(hands) for hands in read_deal_file(path)] == [each[1] for each in read(cards())]


def test_a_play_sections_columns_are_seats_from_the_first_leader():
    for deal, rows in cards().groupby("deal"):
        letter, section = re.search(r'\[Play "(.)"\]\n(.*)', replayed("pbn", deal), re.S).groups()
        leader = rows["seat"].iloc[0]
        by_seat = rows.pivot(index="trick", columns="seat", values="card")
        columns = by_seat[[(leader + on) % 4 for on in range(4)]].to_numpy().ravel()
        assert (letter, section.split()) == ("NESW"[leader], [card[::-1] for card in columns])


def test_a_match_keeps_its_rules_and_its_dealers(tmp_path):
    line = "replay pikk-dama --seed 1 --match 0 --seats lowest --rule match_deals=3 --format"
    rules, records = read_records(saved(tmp_path, output(f"{line} pbn")), "pikk-dama", None)
    assert (rules.match_deals, [record.opener for record in records]) == (3, [0, 1, 2])
    assert [r[:6] for r in records] == read(saved(tmp_path, output(f"{line} csv")), "pikk-dama")
    assert "four" in refusal(f"{line} pbn --rule players=3")
    assert "trick games" in refusal("replay find-queen --seed 1 --format pbn")


def test_a_deal_that_a_fault_cut_short_is_written_that_far(tmp_path):
    (tmp_path / "bad.py").write_text(
        "from sim.kit import *\n@strategy(compile=False)\n"
        "def bad(view):\n    return lowest(view.legal) if view.trick_number < 3 else 1 / 0\n"
    )
    code, text, _ = queensim(f"replay hearts --seed 1 --seats {tmp_path / 'bad.py'} --format pbn")
    found = sim.review("hearts", plays=saved(tmp_path, text), seat=0, worlds=2)
    assert code == 2 and text.split()[-1] == "*" and found["trick"].max() <= 2


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("CK", "ck!? =1= $4 {The king; SA was\n\nright}"),
        lambda text: text.replace("HT", "H10").replace("\nS", " ; a remark\nS"),
        lambda text: re.sub(r"(\[Pass .*\n)(.*\n)", r"\2\1", text),
        lambda text: re.sub(r'\[Play "', '[Auction "N"]\n1NT Pass Pass Pass\n[Play "', text),
        lambda text: f"```pbn\n{text}```",
    ],
)
def test_pbn_as_others_write_it(change, tmp_path):
    assert read(saved(tmp_path, change(replayed("pbn")))) == read(cards())


def test_a_board_without_play_is_skipped(tmp_path):
    text = replayed("pbn", 1).partition("[Play")[0] + "\n" + replayed("pbn", 3)
    with pytest.warns(UserWarning, match="without play"):
        assert read(saved(tmp_path, text)) == read(cards())[1:]


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.sample(frac=1, random_state=1),
        lambda frame: frame[["card", "dealt_to", "seat", "deal"]],
        lambda frame: frame.set_index(["deal", "trick", "position"]),
        lambda frame: frame.astype({"seat": float, "deal": str}).rename(columns=str.title),
        lambda frame: frame.assign(seat=frame["seat"].map("NESW".__getitem__)),
        lambda frame: frame.assign(card=frame["card"].str.lower().str.replace("t", "10")),
    ],
)
def test_rows_in_any_spelling(change):
    assert read(change(cards())) == read(cards())


def test_files_of_rows(tmp_path):
    frame = cards()
    titled = "Club night\n\n" + frame.to_csv(sep=";", index=False) + ";;;\n"
    texts = [titled, frame.to_csv(sep="\t"), frame.to_string(index=False), frame.to_json()]
    for text in [*texts, frame.to_json(orient="records", lines=True)]:
        assert read(saved(tmp_path, text)) == read(frame)
    assert read(saved(tmp_path, titled, "utf-16")) == read(frame)
    frame.to_parquet(tmp_path / "cards")
    assert read(tmp_path / "cards") == read(frame)


def test_a_record_brings_its_rules():
    frame = sim.plays("fekete-dama", seats="lowest", rules={"players": 3, "passing": "right"})
    rules, _ = read_records(frame, "fekete-dama", {"Moon": "none"})
    assert (rules.players, rules.passing, rules.moon) == (3, ("right",), "none")
    with pytest.raises(sim.SimError, match="fekete-dama, not pikk-dama"):
        read(frame, "pikk-dama")
    frame.attrs = {}
    with pytest.raises(sim.SimError, match="rule players"):
        read(frame, "fekete-dama")


def changed(column, **values):
    """Deal 1, in which the rows of these cards have other values."""
    frame = cards().astype(object)
    for card, value in values.items():
        frame.loc[(cards()["deal"] == 1) & (cards()["card"] == card), column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (lambda: changed("card", QC="QD", QD="QC"), "Seat 0 plays QD in trick 3.* legal"),
        (lambda: changed("card", QC="QS"), "QS is played twice, and QC never"),
        (lambda: changed("card", QC="1C"), "'1C' is not a card"),
        (lambda: changed("position", QC=0, AC=1), "QC in trick 3.* seat 3's turn"),
        (lambda: changed("seat", QC=1), "both QC and AC"),
        (lambda: changed("seat", QC=4), "QC: seat must be"),
        (lambda: changed("trick", QC=9), "is in trick"),
        (lambda: changed("dealt_to", QC=2), "QC is dealt to seat 2"),
        (lambda: changed("dealt_to", QC=1), "Seat 1 passes QC"),
        (lambda: cards().drop(index=60), "Nobody plays 5C"),
    ],
)
def test_an_illegal_frame_names_its_deal_and_card(frame, cause):
    with pytest.raises(sim.SimError, match=f"[Dd]eal 1[:,].*{cause}"):
        sim.review("hearts", plays=frame(), seat=3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("D6 D5 D9 D2", "D2 D6 D5 D9", "Seat 3 plays 9D in trick 2.* column"),
        ("D6 D5", "S9 D5", "Seat 0 plays 9S in trick 2.* legal"),
        ("D6 D5", "- D5", "Seat 0 has no card in trick 2.* 5D"),
        ("SQ D3", "SQ D3\nC2", "2C comes after"),
        ("[Pass", "[Passed", "needs a Pass tag"),
        ("right N:.AK", "right N:.A2", "Seat 0 passes 2H"),
        ("right N:", "N:", "Pass tag"),
        ('Play "N"', 'Play "?"', "Play tag"),
    ],
)
def test_an_illegal_board_names_its_deal_and_card(old, new, cause, tmp_path):
    path = saved(tmp_path, replayed("pbn", 3) + replayed("pbn", 1).replace(old, new))
    with pytest.raises(sim.SimError, match=rf"line \d+, deal 1: .*({cause})"):
        sim.review("hearts", plays=path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No heading"),
        ("deal,seat,card\n", "no cards"),
        ("deal,seat,card\n#3,0,2C\n", "line 2: deal must be"),
        ("deal,seat,card\n0,,2C\n0,1,3C\n", "line 2, deal 0, 2C: .* no seat"),
        ('[{"deal": 0,]', "not JSON"),
        ('[{"deal": 0, "seat": 2}]', "no column card"),
        ("PAR1 and no more", "Parquet"),
    ],
)
def test_a_bad_file(text, cause, tmp_path):
    with pytest.raises(sim.SimError, match=cause):
        read(saved(tmp_path, text))


def test_the_first_leader_is_worked_out_or_asked_for():
    def leader(frame):
        return read_records(frame, "pikk-dama", None)[1][0].opener

    played = sim.plays("pikk-dama", seats="random", seed=1)[["deal", "trick", "seat", "card"]]
    played = played.assign(seat=(played["seat"] + 2) % 4)
    by_seat = played.sort_values(["trick", "seat"])
    assert leader(played) == leader(by_seat.assign(first_leader="S")) == 2
    for frame in (by_seat, played.sample(frac=1, random_state=1)):
        with pytest.raises(sim.SimError, match=r"who led the first trick.*first_leader"):
            leader(frame)
    with pytest.raises(sim.SimError, match="first_leader is seat 1, but seat 2 plays first"):
        leader(played.drop(columns="trick").assign(first_leader=1))
    with pytest.raises(sim.SimError, match="first_leader is both"):
        leader(by_seat.assign(first_leader=by_seat["trick"] % 4))


def test_where_a_card_opens_the_rows_may_go_by_seat():
    by_seat = cards().drop(columns="position").sort_values(["deal", "trick", "seat"])
    assert [each[:5] for each in read(by_seat)] == [each[:5] for each in read(cards())]
    with pytest.raises(sim.SimError, match="in trick 1, but by these rules it is seat 0's turn"):
        sim.review("hearts", plays=by_seat.assign(first_leader=1))


def test_a_parquet_file_with_too_many_rows_is_refused(tmp_path, monkeypatch):
    cards().to_parquet(tmp_path / "cards")
    monkeypatch.setattr("sim.games.records.tables.MOST_ROWS", 100)
    with pytest.raises(sim.SimError, match="has 104 rows"):
        read(tmp_path / "cards")
