"""Input and output: readers for the files that people write, hashing, and writes that survive a crash."""
