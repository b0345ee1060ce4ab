"""The side under test: one file for each way to reach an agent."""
