"""A picture of a printed formula into Typst."""
