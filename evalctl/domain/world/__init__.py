"""The data of a mock business: its seed rows, a trial's changes to them, and queries over both."""
