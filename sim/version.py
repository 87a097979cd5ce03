__version__ = "0.2.0"
# The commit that still has the players and the strategies' hashes of stored formats 1 and 2.
LAST_RELEASE = "3a26c03"
