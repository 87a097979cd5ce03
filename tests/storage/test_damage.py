"""`load` names what is wrong with a folder, and `store` mends what it safely can."""

import json
import os
import shutil

import pytest

import sim
from tests.storage.support import RUN, assert_same, flip_a_bit, parts_in, snapshot, three_parts

HARM = {
    "removed": lambda part: part.unlink(),
    "emptied": lambda part: part.write_bytes(b""),
    "cut short": lambda part: part.write_bytes(part.read_bytes()[:-9]),
    "one bit flipped": lambda part: flip_a_bit(part, 200),
    "replaced by its neighbour": lambda part: shutil.copy(parts_in(part.parent)[0], part),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return three_parts(tmp_path_factory.mktemp("sound"))


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "run")


def assert_unreadable(folder, message):
    for options in ({}, {"columns": ["deal"]}, {"summary": True}, {"partial": True}, {"batch": 9}):
        with pytest.raises(sim.SimError, match=message):
            list(sim.load(folder, **options))


def edit_manifest(folder, change):
    manifest = json.loads((folder / "_manifest.json").read_text())
    change(manifest)
    (folder / "_manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("at", [1, 2])
@pytest.mark.parametrize("harm", HARM.values(), ids=HARM)
def test_a_harmed_part_is_named_and_then_played_again(folder, sound, harm, at):
    part = parts_in(folder)[at]
    harm(part)
    assert_unreadable(folder, f"{part.name}.* is (missing|damaged)")
    with pytest.warns(UserWarning, match=part.name):
        summary = sim.store("hearts", folder, **RUN)
    assert_same(sim.load(folder), sim.load(sound))
    assert_same(summary, sim.load(sound, summary=True))


def test_batches_name_a_missing_part_before_the_first(folder):
    parts_in(folder)[-1].unlink()
    with pytest.raises(sim.SimError, match="is missing"):
        sim.load(folder, batch=10)


@pytest.mark.parametrize("kept", [None, [0], [0, 2]])
def test_a_harmed_list_is_named_and_mended(folder, sound, kept):
    listing = folder / "_parts.jsonl"
    lines = listing.read_text().splitlines(keepends=True)
    listing.unlink()
    if kept:
        listing.write_text("".join(lines[at] for at in kept) + '{"first": 1')
    assert_unreadable(folder, "_parts.jsonl is missing or damaged")
    sim.store("hearts", folder, **RUN)
    assert_same(sim.load(folder), sim.load(sound))
    assert len(parts_in(folder)) == len(listing.read_text().splitlines())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=4), "format version 4.*Upgrade"),
        (lambda m: m.update(size=150), "its size is 150, but 300"),
        (lambda m: m.update(size="300"), "damaged.*size"),
        (lambda m: m.update(done=[[0]]), "damaged.*done"),
        (lambda m: m.pop("run"), "damaged.*run"),
        (lambda m: m["run"].update(strategies=[1]), "damaged.*strategies"),
        (lambda m: m["run"].update(seed=6), "is not what _manifest.json"),
        (lambda m: m["columns"].pop(), "is not what _manifest.json"),
    ],
)
def test_an_edited_manifest_is_neither_read_nor_resumed(folder, change, message):
    edit_manifest(folder, change)
    assert_unreadable(folder, message)
    before = snapshot(folder)
    with pytest.raises(sim.SimError, match=message):
        sim.store("hearts", folder, deals=400, seats="random")
    assert snapshot(folder) == before


@pytest.mark.parametrize("text", [b"", b"[1]", b"\xff\x00{", b"[" * 100_000])
def test_a_manifest_that_is_nonsense(folder, text):
    (folder / "_manifest.json").write_bytes(text)
    assert_unreadable(folder, "_manifest.json is damaged")


def test_what_is_no_run(folder, tmp_path):
    assert_unreadable(tmp_path / "typo", "no folder or file")
    assert_unreadable(tmp_path, "holds no stored run")
    (folder / "_manifest.json").unlink()
    assert_unreadable(folder, "_manifest.json is missing")


def test_an_unfinished_run_is_read_only_on_request(folder, sound):
    edit_manifest(folder, lambda manifest: manifest.update(size=1000))
    with pytest.raises(sim.SimError, match="unfinished: it has 300 of 1,000 deals"):
        sim.load(folder)
    assert_same(sim.load(folder, partial=True), sim.load(sound))
    sim.store("hearts", folder, deals=300, **RUN)  # Settles for what there is.
    assert_same(sim.load(folder), sim.load(sound))


@pytest.mark.skipif(os.name == "nt", reason="There, only an administrator makes symbolic links.")
def test_nothing_in_a_folder_leads_a_write_outside_it(folder, tmp_path):
    outside = tmp_path / "precious"
    outside.write_text("mine")
    for name in ("_draft", "_parts.jsonl", parts_in(folder)[1].name):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(outside)
    with pytest.raises(sim.SimError, match="other files"):
        sim.store("hearts", folder, deals=400, **RUN)
    parts_in(folder)[1].unlink()
    sim.store("hearts", folder, deals=400, **RUN)
    assert len(sim.load(folder)) == 400
    assert outside.read_text() == "mine"
