"""The verbs that write a suite: `init`, the imports of suites, the three `add`s and `review`."""
