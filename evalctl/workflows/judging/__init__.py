"""The verbs `judge` and `calibrate`."""
