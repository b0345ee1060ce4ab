"""A draft changes the place that it was asked to, and no other byte."""

import codecs
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import load_domain
from evalctl.drafting.edit import Draft, Trusted, YamlEntry
from evalctl.drafting.edit.rendering import block_entry, flow_entry
from evalctl.files.formats.yaml_reader import parse_yaml
from tests.support.cli import tree

HEAD = """\
# Cafe\u0301 ☕ 🚚
name:   shop   # spaced out
policy: Be kind.
world: {tables: {orders: {key: id}}}
tools:
- name: get_order
  description: 'Read an order.'
  params: {id: {type: string}}
  ops: [{get: orders, key: $id}]
"""
PERSONA = {"id": "calm", "description": "Calm."}
TASK = {"id": "t", "user": {"instructions": "Ask."}, "expect": {"called": ["get_order"]}}


@pytest.fixture
def folder(cli):
    return cli.cwd / "shop"


def opened(folder, content, **others):
    folder.mkdir(exist_ok=True)
    (folder / "domain.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    for name, text in others.items():
        (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return Draft.open(folder)


def written(draft, name="domain.yaml"):
    draft.commit()
    return (draft.directory / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "personas:\n  # TODO(review): Why?\n  - id: calm\n    description: Calm.\n"),
        (
            "personas: []  # none yet\nmax_turns: 3\n",
            "personas:  # none yet\n  # TODO(review): Why?\n  - id: calm\n    description: Calm.\n"
            "max_turns: 3\n",
        ),
        (
            "personas:\nmax_turns: 3",
            "personas:\n  # TODO(review): Why?\n  - id: calm\n    description: Calm.\nmax_turns: 3",
        ),
        (
            "personas:\n    -   id: a\n        description: |\n          A.\n    # - id: b\n\n"
            "# Turns\nmax_turns: 3\n",
            "personas:\n    -   id: a\n        description: |\n          A.\n    # - id: b\n\n"
            "    # TODO(review): Why?\n    - id: calm\n      description: Calm.\n\n# Turns\nmax_turns: 3\n",
        ),
        (
            "personas:\n- {id: a, description: A.}",
            "personas:\n- {id: a, description: A.}\n\n"
            "# TODO(review): Why?\n- id: calm\n  description: Calm.\n",
        ),
        (
            "personas: [{id: a, description: A.}]  # few\n",
            "personas: [{id: a, description: A.},\n  # TODO(review): Why?\n  {id: calm, description: Calm.}]"
            "  # few\n",
        ),
    ],
)
def test_an_item_is_appended_in_the_style_of_its_list(folder, before, after):
    draft = opened(folder, HEAD + before)
    draft.extend(("personas",), [YamlEntry(PERSONA, ["Why?"])])
    last = len(draft.load().spec.personas) - 1
    assert (draft.notes(("personas", last)), written(draft)) == (["Why?"], HEAD + after)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_the_encoding_and_even_mixed_line_endings_are_kept(folder, mark, encoding, ending):
    def encoded(text):
        return mark + (text.replace("\n", ending) + "max_turns: 3\r\n# end\n").encode(encoding)

    draft = opened(folder, encoded(HEAD + "  # TODO(review): e\u0301\n  review: pending\n"))
    draft.accept(("tools", 0))
    draft.extend(("tools",), [YamlEntry({"name": "ping", "description": "é", "ops": [{"respond": 1}]})])
    draft.commit()
    added = "  review: accepted\n\n- name: ping\n  description: é\n  ops: [{respond: 1}]\n"
    assert (folder / "domain.yaml").read_bytes() == encoded(HEAD + added)


@pytest.mark.parametrize("empty", ["", "# Mine\n", "[]\n", "# Mine\n[]", "---\n"])
def test_edits_follow_includes_and_touch_nothing_until_the_commit(folder, empty):
    main = HEAD.replace("Be kind.", "rules.md") + "tasks: cases.yaml\n"
    draft = opened(folder, main, cases_yaml=empty, rules_md="Old.")
    before = tree(folder)
    draft.comment("tasks", "TODO(review): of no task")
    draft.extend(("tasks",), [YamlEntry(TASK)])
    draft.set(("policy",), "See notes.md")
    domain = draft.load()
    assert ([task.id for task in domain.tasks], domain.spec.policy) == (["t"], "See notes.md")
    assert (draft.files, tree(folder)) == (("shop/cases.yaml", "shop/rules.md"), before)
    assert draft.notes(("tasks", 0)) == []
    assert (written(draft), draft.files, len(load_domain(folder).tasks)) == (main, (), 1)


def test_tables_and_rows_are_added_inside_brackets_too(folder):
    draft = opened(folder, HEAD)
    draft.extend(("world", "tables"), [YamlEntry({"key": "id"}, ["A guess."], "users")])
    draft.extend(("world", "tables", "orders", "rows"), [YamlEntry({"id": "007"})])
    tables = draft.load().spec.world.tables
    assert {name: table.rows for name, table in tables.items()} == {"orders": ({"id": "007"},), "users": ()}


def test_a_comment_is_one_line_and_is_added_once(folder):
    draft = opened(folder, HEAD)
    for _ in range(2):
        draft.comment("invariants", "Soft rule:\nname: evil\u2028x\x1b")
    assert written(draft) == HEAD + "invariants: []\n  # Soft rule: name: evil x\\x1b\n"


def test_drafted_text_becomes_neither_a_template_nor_an_include(folder):
    draft = opened(folder, HEAD + "clock: 2026-01-01T09:00\n", secret_md="secret")
    draft.set(("description",), "secret.md")
    response = [Trusted("$id"), "$id", "a ${id}", "$today", "$5"]
    params = {"id": {"type": "string", "enum": ["x", "$LATEST"]}}
    tool = {"name": "t", "description": "${id}", "params": params, "ops": [{"respond": response}]}
    draft.extend(("tools",), [YamlEntry(tool)])
    draft.extend(("tasks",), [YamlEntry(TASK | {"source": {"file": "f", "quote": "${today}"}})])
    domain = draft.load()
    tool, task = domain.spec.tools[1], domain.tasks[0]
    assert domain.start(task).call("t", {"id": "x"}).result == ["x", "$ id", "a $ {id}", "$ today", "$5"]
    assert (domain.description, task.source.quote) == ("secret.md.", "${today}")
    assert (tool.description, tool.params["id"].enum) == ("${id}", ("x", "$LATEST"))


TEXT = st.text(
    " \n\t\r#:-'\"\\[]{},&*!|>%@`?$<a1é\u0303\u037en.\x85\u2028\ufeff\x00🚚", max_size=8
) | st.sampled_from(
    ["null", "NO", "1e3", "0x1F", "<<", "---", "a # b " * 30 + "c", "a\n  b\n\n# c", "2026-01-01"]
)
DATA = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=300)
@given(DATA, TEXT)
def test_any_value_and_any_note_read_back_as_just_that_value(value, note):
    entry = YamlEntry(value, [note])
    assert parse_yaml("\n".join(block_entry(entry, 0)) + "\n", "f").value == [value]
    assert parse_yaml("[\n" + "\n".join(flow_entry(entry, 2)) + "]", "f").value == [value]


def test_a_failed_attempt_leaves_the_draft_as_it_was(folder):
    draft = opened(folder, HEAD)
    with pytest.raises(EvalctlError, match="no persona"), draft.transaction():
        draft.extend(("tasks",), [YamlEntry(TASK | {"persona": "nobody"})])
        draft.load()
    assert (draft.files, draft.load().tasks) == ((), ())


def test_a_file_that_changed_meanwhile_stops_the_whole_commit(folder):
    draft = opened(folder, HEAD + "tasks: tasks.yaml\n", tasks_yaml="")
    draft.extend(("personas",), [YamlEntry(PERSONA)])
    draft.extend(("tasks",), [YamlEntry(TASK)])
    (folder / "tasks.yaml").write_text("# Mine\n")
    before = tree(folder)
    with pytest.raises(EvalctlError, match=r"tasks\.yaml changed"):
        draft.commit()
    assert tree(folder) == before


@pytest.mark.parametrize("is_new", [True, False])
def test_a_failure_halfway_through_a_commit_puts_every_file_back(cli, folder, monkeypatch, is_new):
    if not is_new:
        opened(folder, HEAD, tasks_yaml="# Mine\n")
    draft, before, replace = Draft.create(folder, "new", replace=True), tree(cli.cwd), os.replace
    failures = [OSError(5, "Input/output error")]

    def failing(path, target):
        if Path(target).name == "tasks.yaml" and failures:
            raise failures.pop()
        return replace(path, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(OSError, match="Input/output"):
        draft.commit()
    assert tree(cli.cwd) == before


def test_a_link_stays_a_link_and_a_mode_is_kept(folder):
    draft = opened(folder, HEAD + "tasks: tasks.yaml\n", real_yaml="")
    (folder / "tasks.yaml").symlink_to("real.yaml")
    (folder / "real.yaml").chmod(0o640)
    draft.extend(("tasks",), [YamlEntry(TASK)])
    assert written(draft, "real.yaml").startswith("- id: t\n")
    assert ((folder / "tasks.yaml").is_symlink(), (folder / "real.yaml").stat().st_mode & 0o777) == (
        True,
        0o640,
    )
