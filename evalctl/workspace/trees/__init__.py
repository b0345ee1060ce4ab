"""Directory trees: listing, hashing, copying and comparing them."""
