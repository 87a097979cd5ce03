"""The second speed: Numba compiles a strategy for one deal at a time."""
