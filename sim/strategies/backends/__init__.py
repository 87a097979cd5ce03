"""The three speeds at which a strategy can run, and the choice between them."""
