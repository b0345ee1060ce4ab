"""What every verb promises: the envelope, codes, paging and suggestions."""
