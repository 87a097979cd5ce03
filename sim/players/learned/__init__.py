"""`learned`: a small net that gives each sensible card a worth, in whole numbers.

`seen` copies what a seat knows from its view, and `features` turns that into bytes. `net` holds
the weights, `choosing` runs them on a vector of deals, and `net_file` saves and reads them.
`player` makes strategies of it all.
"""
