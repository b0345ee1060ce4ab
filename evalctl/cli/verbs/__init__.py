"""One file per verb. Each declares its `VERB`, and imports its workflow only when it is called."""
