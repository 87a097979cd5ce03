"""Cards, their notation, and rule sets as validated data. A game is a preset."""
