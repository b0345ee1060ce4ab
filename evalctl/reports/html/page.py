"""Renders a template as a page that can be sent on.

Every value passes through here, so that a user's text can never act as markup, and so that secrets and the
folders of the machine that ran the suite stay out.
"""

import base64
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalctl.contract.version import TOOL_VERSION
from evalctl.contract.words import clip, count, printable_lines
from evalctl.reports.html.template_cache import TemplateCache
from evalctl.reports.wording import change_words, judge_words, run_words, trace_words
from evalctl.scores.rates import percent
from evalctl.scores.usage import dollars

_TEMPLATES = Path(__file__).with_name("templates")

_ANY_HOME = r"/(?:home|Users)/[\w.-]+"
_RUNNERS_SCRATCH = r"(?:/[\w.-]+){1,12}/evalctl-scratch-\w+(?:/[0-9a-f]{12})?"
_PACKAGE = Path(__file__).parents[2]

_NOTHING = Markup()

_hidden: ContextVar[re.Pattern[str] | None] = ContextVar("hidden", default=None)


def render_page(template: str, **context: Any) -> str:
    """`NAME.html` extends `base.html`. `NAME.css` and `NAME.js` are inlined, where they lie beside it."""
    name = Path(template).stem
    style, script = _asset("base.css") + _asset(f"{name}.css"), _asset(f"{name}.js")
    # Only these very texts may act, so markup that slipped through could neither run nor fetch.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    with redacting():
        return render_part(
            template, style=Markup(style), script=Markup(script), policy=Markup(policy), **context
        )


def render_part(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(**context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=TemplateCache(Path(__file__)),
    )
    environment.filters.update(
        percent=percent,
        dollars=dollars,
        counted=count,
        number="{:,}".format,
        clip=_clip,
        anchor=_anchor,
        left_out=_left_out,
    )
    environment.globals.update(
        run_words=run_words,
        change_words=change_words,
        judge_words=judge_words,
        trace_words=trace_words,
        tool_version=TOOL_VERSION,
    )
    return environment


def _shown(value: Any) -> Any:
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable_lines(redacted(value)) if is_text else value


def _clip(text: str, length: int) -> str:
    """Paths go first, as half of one would no longer be recognised."""
    return clip(redacted(text[: 2 * length + 1000]), length)


def _left_out(number: int, noun: str, command: str | None) -> Markup:
    """Says what the page has no room for, if anything, with the command that prints it."""
    if number <= 0:
        return _NOTHING
    offer = Markup(": <code>{}</code>").format(_shown(command)) if command else _NOTHING
    return Markup('<p class="quiet cut">{} left out{}</p>').format(count(number, noun), offer)


def _anchor(case: str) -> str:
    """The same in every run's report, so that a link to a case can be passed on."""
    return "case-" + hashlib.sha256(case.encode(errors="surrogatepass")).hexdigest()[:12]


def _asset(name: str) -> str:
    file = _TEMPLATES / name
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@contextmanager
def redacting(folders: Iterable[str | Path] = (), secrets: Iterable[str] = ()) -> Iterator[None]:
    """Within this, `redacted` hides these, and the project's folder, the home and the installation."""
    own = (Path.cwd(), os.path.expanduser("~"), sys.prefix, _PACKAGE)  # noqa: PTH111 (pathlib may raise)
    names = {str(folder).rstrip("/") for folder in (*folders, *own)} - {"", "/usr"}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    folder = f"{_RUNNERS_SCRATCH}|{longest_first}|{_ANY_HOME}"
    # Few places hold a slash, so it is quickest to look for that first.
    whole_folder = rf"(?=/)(?:(?<=file://)|(?<![\w./~-]))(?:{folder})(?![\w-]|\.\w)"
    pattern = re.compile("|".join([*map(re.escape, secrets), whole_folder]))
    token = _hidden.set(_hidden.get() or pattern)
    try:
        yield
    finally:
        _hidden.reset(token)


def redacted(text: str) -> str:
    """`/home/ana/shop/agent.py` becomes `…/agent.py`."""
    pattern = _hidden.get()
    return text if pattern is None else pattern.sub("…", text)
