"""`search`, and the worlds and rollouts that `advise` shares with it."""
