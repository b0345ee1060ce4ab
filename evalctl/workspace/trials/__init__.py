"""One workspace trial from start to finish, and what the trials of a run share."""
