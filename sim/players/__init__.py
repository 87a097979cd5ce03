"""The built-in players, and the way from a name or a file to a strategy."""
