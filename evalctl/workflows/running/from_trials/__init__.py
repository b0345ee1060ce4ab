"""Runs that are made of trials that exist already: a regrade, and imported trajectories or traces."""
