"""From words to a verb and its values, or to an error that says what was meant."""
