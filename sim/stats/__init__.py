"""Estimators, as pure functions of exact sums. Nothing here knows a card."""
