"""PBN as bridge programs need it and write it, and as our first release wrote it."""

import re
from pathlib import Path

import pytest

import sim
from sim.games.deal_files import read_deal_file
from sim.games.presets import read_trick_rules
from sim.games.records import pbn
from tests.cli.command import output

RELEASED = Path(__file__).with_name("released.pbn")  # Deals 0 and 3 of `replayed`.


def replayed(*deals):
    line = "replay hearts --seed 1 --seats careful --format pbn --deal"
    return "".join(output(f"{line} {deal}") for deal in deals)


def read(text):
    found = pbn.records(pbn.boards(text), read_trick_rules("hearts", None, purpose="A test"), "")
    return [record._replace(source="") for record in found]


def numbers(text):
    return [record.number for record in read(text)]


def test_what_the_first_release_wrote_reads_the_same():
    found = read(RELEASED.read_text("utf-8"))
    assert found == read(replayed(0, 3))
    assert [(record.number, record.passing) for record in found] == [(0, "left"), (3, "none")]
    assert [tuple(hands) for hands in read_deal_file(RELEASED)] == [each.hands for each in found]
    played = sim.plays("hearts", seats="careful", seed=1, threads=1)
    assert found[0].opener == played["seat"].iloc[0]


@pytest.mark.parametrize(("game", "contract"), [("hearts", "1NT"), ("pikk-dama-trump", "1H")])
def test_each_board_has_what_a_bridge_program_needs(game, contract):
    line = f"replay {game} --seed 1 --match 0 --seats lowest --rule match_deals=3 --format pbn"
    boards = output(line).strip().split("\n\n")
    assert len(boards) == 3
    for number, board in enumerate(boards):
        tags = dict(re.findall(r'\[(\w+) "(.*)"\]', board))
        on_the_right = "NESW"["NESW".index(tags["Play"]) - 1]
        assert (tags["Board"], tags["DealNumber"]) == (str(number + 1), str(number))
        assert (tags["Dealer"], tags["Declarer"]) == (on_the_right, on_the_right)
        assert tags["Contract"] == contract


def test_our_own_tags_may_follow_the_play():
    """That is where endplay puts the tags that it does not know."""
    ours = r"((?:\[(?:DealNumber|Pass|Rules) .*\n)+)((?:.+\n)+)"
    moved, count = re.subn(ours, r"\2\1", replayed(0, 3))
    assert count == 2 and read(moved) == read(replayed(0, 3))


def test_a_hash_repeats_the_value_before_it():
    board = re.sub(r"\[DealNumber .*\n", "", replayed(6))
    again = re.sub(r'(\[(?:Board|Deal|Pass|Rules|Play)) ".*"', r'\1 "#"', board)
    assert numbers(board) == [7]
    assert read(board + again) == read(board + board)
    assert numbers(board + again) == [0, 1]


def test_tags_without_spaces_and_names_with_quotes():
    text = replayed(0, 3)
    assert read(text.replace(' "', '"')) == read(text)
    assert read(text.replace("[Deal ", r'[Annotator "\"Bo\" Li; Ann"] [Deal ')) == read(text)
