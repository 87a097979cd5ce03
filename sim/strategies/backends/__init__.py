"""The ways in which a strategy can run, and the choice between them."""
