"""What each verb shows in a terminal. Every function that a verb names takes a `Screen` and its data."""
