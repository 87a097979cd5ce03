"""Files of deals as people have them: each form, its refusals, and awkward bytes."""

import re
from urllib.parse import quote_plus

import pytest

from sim.common.errors import SimError
from sim.games.cards import names_in
from sim.games.deal_files import pasted_deal, read_deal_file

ONE = ["Q32.A94.K752.J86", "AJ9.KT8.Q9.KQT95", "K876.Q75.AJ8.A72", "T54.J632.T643.43"]
TWO = ["AKQJT2..987.6543", "9.AKQJT98.65.AK2", "876.765.AKQJT.QJ", "543.432.432.T987"]
A, B = " ".join(ONE), " ".join(TWO)
CSV_A, CSV_B = ",".join(ONE), ",".join(TWO)
SEATS = "north,east,south,west"
TAG_A, TAG_B = f'[Deal "N:{A}"]', f'[Deal "N:{B}"]'
DEALER_SAYS = "Generated 90 hands\nProduced 2 hands\nInitial random seed 3\nTime needed   0.001 sec"
VIEWER = "https://example.org/viewer.html?bbo=y&lin="


def suits(hand, marks="SHDC"):
    return list(zip(marks, hand.split("."), strict=True))


def cards(*deals):
    return [[{r + s for s, ranks in suits(hand) for r in ranks} for hand in deal] for deal in deals]


def marked(hand, marks):
    return "".join(mark + ranks for mark, ranks in suits(hand, marks))


def seated(deal, between=" "):
    return between.join(f"{seat} {hand}" for seat, hand in zip("nesw", deal, strict=True))


def redeal(deal):
    return " ".join(marked(hand, "♠♥♦♣") for hand in deal)


def lin(deal, order=(2, 3, 0)):
    return ",".join(marked(deal[seat], "SHDC") for seat in order)


def columns(deal):
    rows = zip(*(hand.split(".") for hand in deal), strict=True)
    return "\n".join("".join(" ".join(ranks or "-").ljust(20) for ranks in row) for row in rows)


def compass(deal, marks=("",) * 4):
    north, east, south, west = ([m + r or "---" for m, r in suits(h, marks)] for h in deal)
    middle = [left.ljust(28) + right for left, right in zip(west, east, strict=True)]
    return "\n".join([*(" " * 14 + r for r in north), *middle, *(" " * 14 + r for r in south)])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", newline="\n"):
        (tmp_path / "deals.txt").write_text(text, encoding, newline=newline)
        deals = read_deal_file(tmp_path / "deals.txt")
        return [[set(names_in(hand)) for hand in deal] for deal in deals]

    return read


FORMS = {
    "pbn": f'% PBN 2.1\n[Event "Kék; {{kupa"]\n{TAG_A}\n{{ a\nnote }}\n; {TAG_A}\n{TAG_B}\n',
    "lines": f"# café\n{A} # first\n\n{' | '.join(TWO)}\n",
    "table": f"Café pairs,,\n\nboard,{SEATS}\n1,{CSV_A}\n#2,{CSV_B}\n,,,,\n",
    "lin": f"pn|Zoé,b,c,d|st||md|1{lin(ONE)},|sv|o|\nqx|o2|md|4{lin(TWO, (2, 3, 0, 1))}|pg||",
    "lin, a player called md": f"pn|md|st||md|2{lin(ONE)}|md|3{lin(TWO).lower()}|",
    "lin, in links": f"{VIEWER}md|1{lin(ONE)}|\n2. {VIEWER}{quote_plus(f'pn|A B|md|2{lin(TWO)}|')}",
    "lin and a link": f"md|1{lin(ONE)}|\n<{VIEWER}{quote_plus(f'md|2{lin(TWO)}|')}&x=1>",
    "links on a line": f"{VIEWER}md%7c1{lin(ONE)}%7c {VIEWER}md|2{lin(TWO)}|",
    "lines with a link": f"{A} # {VIEWER}md|1{lin(ONE)}|\n{B}",
    "pbn, no spaces": f'[Deal"N:{A}"][Board"#"][Deal"N:{B}"]',
    "dealer, one line": f"{seated(ONE)} \n{seated(TWO)} \n{DEALER_SAYS}",
    "dealer, values": f"{seated(ONE)} 10\n{seated(TWO)} 9\nhcp: 9.5\n9.5\nFrequency x:\n  9\t  1",
    "dealer, compact": "{}\n10\n{}\n9\n".format(seated(ONE, "\n"), seated(TWO, "\n")),
    "dealer, default": f"   1.\n{columns(ONE)}\n\n   2.\n{columns(TWO)}\n\n{DEALER_SAYS}",
    "dealer, pbn": f"{TAG_A}\n\n{TAG_B}\n\n{DEALER_SAYS}",
    "redeal": f"{redeal(ONE)}\n(hand #1, found after 4 tries)\n{redeal(TWO)}\nTries: 7\n",
    "redeal, long": f"{compass(ONE, '♠♥♦♣')}\n\n{compass(TWO, '♠♥♦♣')}\n\nTries: 2",
    "endplay, numbered": f"  1 {A} \n  2 {B} 10\nGenerated None hands\nTime needed 0.148s",
    "endplay, default": f"{compass(ONE)}\n\n{compass(TWO)}\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_however_it_is_saved(read, form):
    text = FORMS[form]
    encodings = ["utf-8", "utf-8-sig", "utf-16", *(["cp1252"] if "♠" not in text else [])]
    for newline in ("\n", "\r\n", "\r"):
        for encoding in encodings:
            assert read(text, encoding, newline) == cards(ONE, TWO)
        assert read("\ufeff" + text, "utf-16-be", newline) == cards(ONE, TWO)


@pytest.mark.parametrize("form", FORMS)
def test_a_damaged_deal_is_never_passed_over(read, form):
    text = FORMS[form]
    for card in re.finditer(r"A(?= ?K ?Q ?J ?T)", text, re.IGNORECASE):
        for damage in ("", "X", "3"):
            with pytest.raises(SimError, match=r"line \d+: "):
                read(text[: card.start()] + damage + text[card.end() :])
    assert card


@pytest.mark.parametrize("separator", ",;\t|/")
@pytest.mark.parametrize(
    "text",
    [
        f"board,{SEATS}\n#1,{CSV_A}\n# a, remark, of, many, cells\n#2,{CSV_B}",
        f"Board #,event,{SEATS}\n1,Pairs #4,{CSV_A}\n# 2,Pairs #4,{CSV_B}",
        f'event,{SEATS},note\n"Club\nnight",{CSV_A},\nx,{CSV_B},"a\n\nb"',
        f'{SEATS},note\n{CSV_A},"stray\n{CSV_B},stray"',
        f"#,{SEATS}\n1,{CSV_A}\n2,{CSV_B}",
        f"{SEATS}\n{CSV_A} # a, remark\n#{CSV_A}\n{CSV_B},# unnamed",
        f",{SEATS}\n0,{CSV_A}\n#1,{CSV_A}\n2,{CSV_B}",
        f"board,{SEATS}\n1,{CSV_A}\n%2,{CSV_A}\n3,{CSV_B}",
        f"Pairs #4\nNorth East South West\n2024-03-05,,\n{SEATS}\n{CSV_A}\n{CSV_B}",
        f"{SEATS}\n{CSV_A}\n\ufeff{SEATS}\n{CSV_B}",
        f"w,n,e,s\n{','.join(ONE[3:] + ONE[:3])}\n{','.join(TWO[3:] + TWO[:3])}",
    ],
)
def test_titles_and_the_hash_in_a_table(read, text, separator):
    assert read(text.replace(",", separator)) == cards(ONE, TWO)


def test_diagrams_with_a_full_column_or_a_corner(read):
    long = ["AKQJT98765.2.2.2", "432.AKQJ.AKQ.AKQ", ".T9876.JT98.JT98", ".543.76543.76543"]
    assert read(columns(long)) == cards(long)
    numbered = compass(ONE)
    for corner in ("Board 1", "Vul -", "N deals"):
        numbered = re.sub("(?m)^ {14}", corner.center(14), numbered, count=1)
    assert read(numbered) == cards(ONE)


@pytest.mark.parametrize(
    "name",
    [r"\"Bo\" Li; Ann", r"[\"x\"]; y", r"\"{", "C:\\\\", "C:\\", '"Bo" Li; Ann', "“Bo” Li; Ann"],
)
def test_no_name_hides_the_deal_after_it(read, name):
    assert read(f'{TAG_A}\n\n[West "{name}"] {TAG_B}\n{{note}}') == cards(ONE, TWO)


def test_every_row_of_a_repeated_board_is_read(read):
    assert read(f'{TAG_A}\n{TAG_A}\n{TAG_B}\n[Deal "#"]') == cards(ONE, ONE, TWO, TWO)


@pytest.mark.parametrize(
    "text",
    [
        f'[Deal ""]\n{TAG_A}\n[Deal "N:... ... ... ..."]',
        f'[Deal "?"]\n{TAG_A}\n[Deal "N:- - - -"]',
        f"md||\nmd|1{lin(ONE)}|\nmd|3,,,|",
    ],
)
def test_empty_boards_are_skipped_with_one_warning(read, text):
    with pytest.warns(UserWarning, match="lines 1, 3") as warned:
        assert read(text) == cards(ONE)
    assert len(warned) == 1


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{TAG_A}\n{{note]\n\n{TAG_B}\n{{note}}", 2, "not closed"),
        (f"{TAG_A}\n{{note] {TAG_B} {{note}}", 2, "not closed"),
        (f"{TAG_A}\n\n[Deal N:{B}]", 3, "not of the form"),
        (f'{TAG_A}\n[Deal "', 2, "not four hands"),
        (f"{TAG_A}\n\n{B}", 3, "outside"),
        (f'\n[Deal "#"]\n{TAG_A}', 2, "deal before"),
        ('[Event "x"]\n[Deal ""]', 2, "no deals"),
        ("", 1, "no deals"),
        (f"{A}\nsecond board\n{B}", 2, "not four hands"),
        (f"{A[:20]}\n{SEATS}\n{CSV_B}", 1, "not four hands"),
        (f"board,{SEATS}\n1,{CSV_A}\n#2,{TWO[0]}", 3, "not four hands"),
        (f"board,{SEATS}\n1,{CSV_A}\n2,,,,", 3, "no hands"),
        (f"{A}\nn {TWO[0]}\ne {TWO[1]}\n{A}", 2, "no hand for s or w"),
        (seated(ONE).replace("e ", "n "), 1, "two hands"),
        (f"{A}\n{columns(TWO)[:-81]}", 2, "not four hands"),
        (f"{A}\n{compass(TWO, '♣♦♥♠')}", 2, "card|hand"),
        (f"md|1{lin(ONE)}|\nmd|1{lin(TWO, (2, 3))}|", 2, "three or four"),
        (f"md|1{lin(ONE)}|\nnd|1{lin(TWO)}|", 2, "outside an md"),
        (f"{TAG_A}\n\nmd|1{lin(TWO)}|", 3, "outside"),
        (f"{TAG_A}\n{VIEWER}{quote_plus(f'md|1{lin(TWO)}|')}", 2, "outside"),
        (f'{TAG_A}\n[West "Bo] {TAG_B}', 2, "outside"),
        (f"{VIEWER}md|1{lin(ONE)}|\nhttps://example.org/short", 2, "holds no deal"),
        ("\0".join(A), 1, "UTF-8"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_refusal_names_its_line(read, text, line, cause, newline):
    with pytest.raises(SimError, match=f"deals.txt, line {line}: .*({cause})"):
        read(text, newline=newline)


def test_a_stray_byte_is_a_space_but_never_a_card(read):
    assert read("\xa0".join(ONE), "cp1252") == cards(ONE)
    with pytest.raises(SimError, match="line 1"):
        read(A.replace("A", "Á", 1), "cp1252")


@pytest.mark.parametrize("separator", ", ")
def test_a_name_in_another_alphabet_keeps_its_column(read, separator):
    text = f"Сдача,{SEATS}\nпервая,{CSV_A}\n#2,{CSV_B}".replace(",", separator)
    assert read(text, "cp1251") == cards(ONE, TWO)


def test_a_pasted_deal_may_be_wrapped():
    assert [list(map(set, pasted_deal("N:" + "\n".join(ONE))))] == cards(ONE)


@pytest.mark.parametrize("form", ["pbn", "lines", "table", "lin"])
def test_a_long_run_of_blank_lines(read, form):
    blank = "\n" * 100_000
    assert read(blank + FORMS[form] + blank) == cards(ONE, TWO)
