"""`init --transcripts`: from each recorded conversation to a task."""
