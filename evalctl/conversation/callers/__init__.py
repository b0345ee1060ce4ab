"""The simulated customer: one file for each way to play one."""
