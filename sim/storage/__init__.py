"""Runs on disk, behind `sim.store` and `sim.load`. `docs/reference/format.md` describes the files."""
