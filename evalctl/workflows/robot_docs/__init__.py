"""`robot-docs`: the manual and the skills that came with this version."""
