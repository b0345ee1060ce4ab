"""Two agents for the carrier desk, which need no model: one careful, one naive."""
