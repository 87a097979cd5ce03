"""The compiled game: card sets, random streams, dealing, tricks and Find Queen, in lockstep."""
