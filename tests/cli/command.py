"""Runs the `queensim` command in this process."""

import contextlib
import io
import json
import os
import shlex
from typing import NamedTuple

from sim.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


def words_of(line):
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split = True
    reader.escape = "" if os.name == "nt" else reader.escape  # There it is part of a path.
    return list(reader)


def queensim(line):
    """The result of a command line, with or without its first word."""
    words, out, err, code = words_of(line), io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(words[words[:1] == ["queensim"] :])
        except SystemExit as stop:
            code = stop.code or 0
    return Result(code, out.getvalue(), err.getvalue())


def output(line):
    code, out, err = queensim(line)
    assert code == 0, err
    return out


def as_json(line):
    return json.loads(output(f"{line} --format json"))


def refusal(line):
    code, out, err = queensim(line)
    assert (code, out) == (2, "")
    assert "Traceback" not in err
    return err
