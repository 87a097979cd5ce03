"""Runs on disk, behind `sim.store` and `sim.load`. `docs/format.md` describes the files."""
