"""Studies built on runs: comparisons, tuning, advice and exact odds."""
