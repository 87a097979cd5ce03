"""Draws a `Chart` with Matplotlib."""
