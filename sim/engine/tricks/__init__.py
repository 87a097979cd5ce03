"""The four trick games: one state, one set of rules, and one order of steps."""
