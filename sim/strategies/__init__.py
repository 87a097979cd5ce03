"""The author's model: a strategy, the view that it gets, and the ways to run it."""
