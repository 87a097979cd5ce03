"""Measures: what a user wants counted in each deal, seat or trick, as one more kernel."""
