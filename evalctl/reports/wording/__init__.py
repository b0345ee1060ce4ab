"""The sentences and table cells that read the same in every format."""
