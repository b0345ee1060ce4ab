"""Two agents for the front desk, which need no model: one careful, one naive."""
