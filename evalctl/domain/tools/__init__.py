"""A domain's tools: how their arguments are checked, and how each way of writing one is run."""
