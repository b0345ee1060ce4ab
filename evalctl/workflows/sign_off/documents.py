"""A sign-off as one document, in each format that it has."""

from evalctl.contract.errors import bad_value
from evalctl.files.store import encode_json
from evalctl.payloads.common_keys import with_common_values
from evalctl.payloads.reading.sign_off import SignOff
from evalctl.reports.html.page import render_page
from evalctl.reports.sign_off_markdown import render_sign_off_markdown
from evalctl.reports.wording import sign_off_words

# What each format's file is called in a folder.
FILES = {"html": "sign-off.html", "markdown": "sign-off.md", "json": "sign-off.json"}


def require_format(format: str | None) -> None:
    if format is not None and format not in FILES:
        raise bad_value(
            "--format", f"a sign-off cannot be written as {format}.", "Use html, markdown or json."
        )


def render(format: str, data: SignOff) -> str:
    if format == "html":
        return render_page("sign-off.html", data=data, words=sign_off_words)
    return (
        render_sign_off_markdown(data)
        if format == "markdown"
        else encode_json(with_common_values(data)).decode()
    )
