"""What a kind of suite must offer, the options that all kinds share, and the results that all produce."""
