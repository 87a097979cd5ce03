"""Runs on disk, behind `sim.store` and `sim.load`. `docs/reference/format.md` has the format."""
