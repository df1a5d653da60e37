"""pail beside its peers, in one run. docs/figures.md has the method and the results."""
