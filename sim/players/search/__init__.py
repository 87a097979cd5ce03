"""`search`, and the worlds and rollouts that `advise` and `review` share with it."""
