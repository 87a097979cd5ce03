"""A built-in player's version tells whether it is the one that was meant."""

import pytest

import sim
from sim.kit import lowest, named, strategy


def test_the_current_version_may_be_named():
    assert str(named("careful: mistakes=0.5, Version = 1")) == "careful:mistakes=0.5"
    with pytest.raises(sim.SimError, match="version"):
        named("careful").with_params(version=1)


@pytest.mark.parametrize("text", ["expert:version=2", "search:version=1", "careful:version=old"])
def test_another_is_refused_with_the_commit_that_has_it(text):
    with pytest.raises(sim.SimError, match=r"is at version \d, not .* commit 3a26c03"):
        named(text)


@pytest.mark.parametrize("name", ["expert", "learned", "Learned_search"])
def test_a_built_in_name_is_taken(name):
    with pytest.raises(sim.SimError, match="is a built-in strategy"):
        strategy(name=name)(lambda view: lowest(view.legal))
