"""The verbs that write a suite: `init`, `import tau-bench`, the three `add`s and `review`."""
