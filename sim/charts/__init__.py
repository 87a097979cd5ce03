"""A file for each topic. Each turns frames or results into a `Chart`."""
