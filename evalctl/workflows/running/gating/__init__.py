"""From the invoker's flags to a run's gates and its baseline."""
