"""One deal, a card at a time, in the interpreter."""
