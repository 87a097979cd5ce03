"""Deals that were played: a frame like that of `plays`, a file of such rows, or PBN."""

import os
import re

import pandas as pd

from sim.common.errors import SimError, shown
from sim.common.files import read_path
from sim.common.inputs import Attrs, Options
from sim.games.deal_files import bytes_of, text_of
from sim.games.deal_files.deal import BadLine
from sim.games.deal_files.pbn import has_deal_tag, has_tags
from sim.games.in_words import changed_options
from sim.games.presets import game_name, read_overrides, read_trick_rules
from sim.games.records import pbn, rows, tables
from sim.games.records.record import RecordedDeal
from sim.games.rules import TrickRules

_PURPOSE = "A review"
_FENCE = re.compile("^```.*", re.MULTILINE)  # Around what was copied from a chat.


def _rules(game: object, rules: Options, noted: Attrs) -> TrickRules:
    """The rules that the record notes, if it does, with the user's overrides."""
    if "game" not in noted:
        return read_trick_rules(game, rules, purpose=_PURPOSE)
    try:
        played = read_trick_rules(noted["game"], noted.get("rules"), purpose=_PURPOSE)
    except SimError as error:
        raise SimError(f"The record's own rules cannot be read. {error}") from None
    if played.game != game_name(game):
        raise SimError(f"The record says that its game is {played.game}, not {game_name(game)}.")
    asked = read_overrides(played.game, {} if rules is None else rules)
    own = {k: v for k, v in changed_options(played).items() if k.partition(".")[0] not in asked}
    return read_trick_rules(game, own | dict(rules or {}), purpose=_PURPOSE)


def _marked(records: list[RecordedDeal], noted: Attrs) -> list[RecordedDeal]:
    return [record._replace(rules_known="game" in noted) for record in records]


def read_records(
    plays: object, game: object, rules: Options
) -> tuple[TrickRules, list[RecordedDeal]]:
    """The deals of a frame or a file, and the rules to read them by."""
    if isinstance(plays, pd.DataFrame):
        found = _rules(game, rules, plays.attrs)
        return found, _marked(rows.records(plays, found), plays.attrs)
    if not isinstance(plays, str | os.PathLike) or "\n" in str(plays):
        raise SimError(f"plays must be a frame like sim.plays' or a path, not {shown(plays)}.")
    path = read_path(plays, "plays")
    data, source = bytes_of(path), str(path)
    try:
        if data.startswith(b"PAR1"):
            frame = tables.parquet_frame(data, source)
        elif has_deal_tag(text := _FENCE.sub("", text_of(data))) or has_tags(text):
            boards = pbn.boards(text)
            noted = pbn.noted_rules(boards)
            found = _rules(game, rules, noted)
            return found, _marked(pbn.records(boards, found, source), noted)
        else:
            frame = tables.frame_of(text)
    except BadLine as error:
        raise SimError(f"{source}, {error}") from None
    found = _rules(game, rules, frame.attrs)
    return found, _marked(rows.records(frame, found, source), frame.attrs)
