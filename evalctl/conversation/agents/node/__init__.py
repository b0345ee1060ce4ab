"""An agent that is an ES module, and the `node` processes that host it."""
