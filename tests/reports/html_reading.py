"""A page's text, for tests that need no browser."""

from html.parser import HTMLParser


class _Text(HTMLParser):
    def __init__(self):
        super().__init__()
        self.parts = []

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.parts.append(data)


def text_of(page):
    reader = _Text()
    reader.feed(page if isinstance(page, str) else page.read_text(encoding="utf-8"))
    return " ".join("".join(reader.parts).split())
