"""Everything that can be found wrong with a domain without running it."""
