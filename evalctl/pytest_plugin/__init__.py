"""`evalctl.cases`, and the pytest plugin that plays the run behind its tests."""
