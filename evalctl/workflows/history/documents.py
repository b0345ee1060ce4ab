"""A history as one document, in each format that it has."""

from evalctl.files.store import encode_json
from evalctl.payloads.common_keys import with_common_values
from evalctl.workflows.history.history import History

# What each format's file is called in a folder.
FILES = {"html": "history.html", "json": "history.json"}


def render(format: str, history: History) -> str:
    if format == "json":
        return encode_json(with_common_values(history.data)).decode()
    from evalctl.reports.html.history import render_history

    return render_history(history.data, history.sightings)
