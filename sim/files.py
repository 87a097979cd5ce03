"""The text of a user's file."""

from typing import Literal

import webencodings


def decoded(data: bytes, errors: Literal["strict", "replace"]) -> str:
    """UTF-8, unless a byte-order mark says UTF-16."""
    return webencodings.decode(data, webencodings.UTF8, errors)[0]
