"""From graded trials to scores and gates. Pure functions."""
