"""pail beside its peers, in one run. docs/reference/figures.md has the method and the results."""
