"""`status`, `wait` and `cancel`: looking at a run that another process may hold, and stopping it."""
