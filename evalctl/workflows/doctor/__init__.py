"""`doctor`: whether this directory and this installation are ready, and the one thing to do next."""
