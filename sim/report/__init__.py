"""Charts and the HTML report, from frames."""
