"""One module for each format in which a conversation can be recorded. `recorded.reader` lists them."""
