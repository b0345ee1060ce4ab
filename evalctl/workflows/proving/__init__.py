"""The verbs that prove a suite at no cost: `validate`, `lint` and `audit`."""
