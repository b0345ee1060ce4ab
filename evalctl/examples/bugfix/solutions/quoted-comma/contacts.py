"""Imports contacts from a spreadsheet's CSV export."""

import csv
import io


def read_contacts(text):
    """A dict for each row, keyed by the header. Blank lines are ignored."""
    return list(csv.DictReader(io.StringIO(text, newline="")))
