"""One trial of a domain: its two sides, the loop that plays them, and the transcript that it leaves."""
