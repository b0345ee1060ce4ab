"""Results as people read them: one folder or file for each format, and the `wording` that they share."""
