"""Runs an experiment file, and writes its charts and page into a folder."""
