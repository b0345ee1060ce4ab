"""Where a program runs: with the invoker's rights, under bubblewrap, or in a container."""
