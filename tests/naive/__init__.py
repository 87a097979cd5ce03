"""The five games, slowly and obviously, from the written rules. It shares no code with `sim`."""
