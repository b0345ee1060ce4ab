"""Reading what was said, as a customer would: its words, numbers and dates."""
