"""The verbs that make or plan a run: `run`, `plan`, `replay`, `regrade` and `import trajectories`."""
