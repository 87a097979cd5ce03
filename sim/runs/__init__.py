"""A run: its job, its chunks, who plays them, and the frame or summary that they give."""
