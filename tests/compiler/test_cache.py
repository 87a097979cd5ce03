"""The compile cache is a convenience: everything works without it."""

from pathlib import Path

import numba
import platformdirs
import pytest

from sim.compiler import cache


def _raises(name):
    raise RuntimeError("could not determine the home directory")


def _leaves_the_tilde(name):
    return Path("~/.cache", name)


@pytest.mark.parametrize("without_a_home", [_raises, _leaves_the_tilde])
def test_a_user_without_a_home_has_no_cache(without_a_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("QUEENSIM_CACHE", raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(platformdirs, "user_cache_path", without_a_home)
    cache.save("key", b"code")
    assert cache.load("key") is None
    assert not list(tmp_path.iterdir())

    monkeypatch.setenv("QUEENSIM_CACHE", "chosen")
    cache.save("key", b"code")
    assert cache.load("key") == b"code"
