"""How the command line describes itself: capabilities, schemas, help and completion."""
