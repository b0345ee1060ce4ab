"""Every command, flag, code, variable, Python name and link that a page mentions exists."""

import re
import shlex
from functools import cache
from itertools import takewhile
from urllib.parse import unquote, urlsplit

import pytest

import evalctl
from evalctl.cli.discovery.capabilities import ENV_VARS
from evalctl.cli.parsing import parse
from evalctl.cli.registry import TOP_LEVEL, VERB_NAMES, family, load_verb, subcommands
from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from tests.docs.pages import MANUAL, PAGES, ROOT, anchors, blocks, inline, name_of

# What a page rightly names by itself, though it is another program's.
FOREIGN = {
    "docs/ci.md": ("EVALCTL_SOURCE",),
    "docs/pytest.md": ("--collect-only", "--deselect", "--lf"),
    "docs/reference/from-upstream.md": ("W_TEXT_DIFF_APPROXIMATED",),
    "docs/reference/integrations.md": ("--cwd", "--max-crashes"),
}

_COMMAND = re.compile(r"(?:^|[|;&(`:] *|bin/|^(?:\w+=\S* )+|^\$ )evalctl +([^`]*)")
_PLACEHOLDER = re.compile(r"[$<…|]|\.\.\.|^[A-Z_]+$")


@cache
def every_flag():
    return [item for name in VERB_NAMES for item in parse.flags_of(load_verb(name)).items()]


def words_of(text):
    """Up to the end of the command, without the brackets of a synopsis."""
    lexer = shlex.shlex(re.sub(r"<([\w -]+)>", "PLACEHOLDER", text), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return [word.strip("[]") for word in takewhile(lambda word: word.strip("();<>|&") or not word, lexer)]


def flag_faults(items, flags):
    for name, value in items:
        params = [param for known, param in flags if name == known or name[:2] == known]
        chosen = value is None or _PLACEHOLDER.search(value)
        if not params:
            yield f"there is no flag {name}"
        elif not chosen and all(param.choices and value not in param.choices for param in params):
            yield f"{name} does not take {value}"


def mention_faults(words):
    """A mention may stop anywhere, and may hold placeholders."""
    words = parse.verb_first(words)
    top = words[0] if words else "VERB"
    if top.startswith("-") or _PLACEHOLDER.search(top):
        return flag_faults(parse.flag_items(None, words), every_flag())
    if subcommands(top) and not any(
        re.fullmatch(r"[a-z-]*[a-z]", word) for word in words[1:2] if word[0] != "-"
    ):
        flags = [item for verb in family(top) for item in parse.flags_of(verb).items()]
        return flag_faults(parse.flag_items(None, words), flags)
    verb, rest = parse.find_verb(words)
    return flag_faults(parse.flag_items(verb, rest), parse.flags_of(verb).items())


def command_faults(text, *, whole):
    try:
        words = words_of(text)
        yield from mention_faults(words)
        if whole and not any(_PLACEHOLDER.search(word) or word in ("--help", "--version") for word in words):
            parse.read_params(*parse.find_verb(parse.verb_first(words)))
    except (EvalctlError, ValueError) as error:
        yield str(error)


def commands(page):
    """Each one's text after `evalctl`, and whether it is meant to run as it stands."""
    for block in blocks(page):
        for line in block.lines:
            for found in _COMMAND.finditer(line):
                yield found[1], block.is_shell
    for span in (token.content for token in inline(page, "code_inline")):
        if found := _COMMAND.search(span):
            yield found[1], False
        elif span.startswith("--") or (span.split(" ")[0] in TOP_LEVEL and " -" in span):
            yield span.replace(", ", " "), False
    for token in inline(page, "text"):
        yield from ((flag, False) for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", token.content))


def link_faults(page):
    for token in inline(page, "link_open", "image"):
        link = token.attrs.get("href") or token.attrs["src"]
        parts = urlsplit(link)
        target = page.parent / unquote(parts.path) if parts.path else page
        if not parts.scheme and not target.exists():
            yield f"{link}: there is no such file"
        elif not parts.scheme and parts.fragment and parts.fragment not in anchors(target):
            yield f"{link}: there is no such heading"


def name_faults(text):
    known = {*(code.value for code in Code), *ENV_VARS, *(f"evalctl.{name}" for name in evalctl.__all__)}
    patterns = (
        r"\b[EW]_[A-Z][A-Z_]+[A-Z]\b",
        r"\bEVALCTL_[A-Z_]+[A-Z]\b",
        r"(?<![\w/.-])evalctl\.[A-Za-z]\w+",
    )
    names = re.findall("|".join(patterns), text)
    names += [
        f"evalctl.{name}"
        for line in re.findall(r"from evalctl import (.*)", text)
        for name in line.split(", ")
    ]
    return (f"{name}: there is no such name" for name in names if name not in known)


def faults(page):
    found = [f"{text}: {why}" for text, whole in commands(page) for why in command_faults(text, whole=whole)]
    return sorted({*found, *link_faults(page), *name_faults(page.read_text(encoding="utf-8"))})


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_all_that_a_page_names_exists(page):
    foreign = FOREIGN.get(name_of(page), ())
    assert [fault for fault in faults(page) if re.split("[ :]", fault)[0] not in foreign] == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("`evalctl stauts RUN`", 'no verb "stauts"'),
        ("`evalctl jobs lst`", 'no subcommand "lst"'),
        ("`status --resume RUN`", "no flag --resume"),
        ("| a |\n|---|\n| `--fail-undr PCT` |", "no flag --fail-undr"),
        ("Add --fail-undr.", "no flag --fail-undr"),
        ("`report --format pdf`", "does not take pdf"),
        ("```sh\n# Needs a paid model.\nevalctl run shop \\\n  --fail-under 0.9\n```", "0.9"),
        ("```sh\nA=1 evalctl replay first | jq .\n```", "--failed"),
        ("```yaml\n- run: evalctl run --bogus\n```", "no flag --bogus"),
        ("`E_RUN_LOST`", "E_RUN_LOST"),
        ("`EVALCTL_HOME`", "EVALCTL_HOME"),
        ("`evalctl.play(suite)`", "evalctl.play"),
        ("[a](absent.md)", "no such file"),
        ("# A `b`, c\n[a](#a-b-c) [a](page.md#a-b)", "no such heading"),
    ],
)
def test_each_kind_of_slip_is_found(tmp_path, text, fault):
    (page := tmp_path / "page.md").write_text(text)
    (found,) = faults(page)
    assert fault in found


def test_the_readme_lists_every_page():
    listed = {ROOT / token.attrs["href"].partition("#")[0] for token in inline(MANUAL[0], "link_open")}
    assert [name_of(page) for page in MANUAL[1:] if page not in listed] == []
