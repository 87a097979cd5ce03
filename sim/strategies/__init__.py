"""The authors' kit, the three ways to run a strategy, and the built-in players."""
