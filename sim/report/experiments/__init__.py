"""Experiment files: how they are read, and what they can ask for."""
