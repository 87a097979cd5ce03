"""A run as chunks: what to play, who plays the chunks, and what becomes of them."""
