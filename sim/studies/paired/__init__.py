"""What the studies share: several tables play the same deals."""
