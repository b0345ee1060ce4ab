"""A domain's folder as it would be after some edits."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial, reduce
from pathlib import Path
from typing import Any, Self

from evalctl.contract.codes import Code
from evalctl.contract.errors import EvalctlError
from evalctl.domain.load import DOMAIN_FILES, Domain, main_file
from evalctl.domain.spec.source import DomainSource
from evalctl.domain.validation.domain import validate
from evalctl.domain.world.values import copied
from evalctl.drafting.edit import splicing
from evalctl.drafting.edit.edited_files import EditedFiles
from evalctl.drafting.edit.escaping import Trusted, escape_templates
from evalctl.drafting.edit.layout import Span, YamlLayout, YamlNode
from evalctl.drafting.edit.rendering import TODO, YamlEntry, block_entry, comment
from evalctl.drafting.edit.splicing import Splice, spliced
from evalctl.files.document import Keys, spell_path
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.text import decode, unusable

STARTER_POLICY = """\
<!-- TODO(review): Replace this whole file with the rules that the agent must follow. -->
Help the caller with the tools that you have, and tell them only what those tools confirm.
"""

_NEW_FILES = {
    "policy.md": STARTER_POLICY,
    "tasks.yaml": "# The tasks. Write them here, or draft them with `evalctl init --transcripts`.\n",
}
_SKELETON = """
# A path stands for that file's content.
policy: policy.md
tasks: tasks.yaml

# Rules that the agent must keep in every conversation. One never stops a call: it fails the trial.
# Write them here, with your own tools and tables, or draft them with `evalctl init --sop`.
#
# invariants:
#   - id: delivered-only
#     description: Refund only an order that has been delivered.
#     require: {tool: create_refund, table: orders, key_arg: order_id, where: {status: delivered}}
#   - id: true-refunds
#     description: Say that an order is refunded only once it is.
#     claim: {matches: [have refunded], needs: create_refund, examples: [I have refunded it.]}

world:
  tables: {}

tools: []
"""

_layout = lru_cache(maxsize=4)(YamlLayout)


class Draft:
    """A domain under edit. Nothing reaches its folder before `commit`.

    `keys` lead through the domain as if it were one file, as in `("world", "tables", "orders", "rows")`.
    Values are plain data, and no text in them acts as a template or a path unless it is `Trusted`.
    """

    def __init__(self, files: EditedFiles, main: str) -> None:
        self.directory, self._files, self._main = files.directory, files, main
        self._parsed: tuple[dict[str, bytes], DomainSource] | None = None

    @classmethod
    def open(cls, directory: Path) -> Self:
        files = EditedFiles(directory)
        return cls(files, main_file(files))

    @classmethod
    def create(
        cls, directory: Path, name: str, description: str = "", *, replace: bool = False, **settings: Any
    ) -> Self:
        """A domain that is valid once it has a tool. `replace` lets it overwrite its files.

        `settings` are further keys for its top. An empty one is left out.
        """
        if os.path.lexists(directory / "suite.json"):
            message = f"{directory} holds a workspace suite."
            raise EvalctlError(Code.RUN_CONFLICT, message, "Name another folder with --out.")
        taken = [file for file in (*DOMAIN_FILES, *_NEW_FILES) if os.path.lexists(directory / file)]
        if taken and not replace:
            hint = "Name another folder with --out, or add --force, which deletes your edits to these files."
            raise EvalctlError(Code.RUN_CONFLICT, f"{directory} already has {', '.join(taken)}.", hint)
        files = EditedFiles(directory)
        draft = cls(files, main_file(files) if set(taken) & set(DOMAIN_FILES) else DOMAIN_FILES[0])
        facts = {"name": name} | {
            key: value for key, value in {"description": description, **settings}.items() if value
        }
        head = [YamlEntry(escape_templates(text, (key,)), key=key) for key, text in facts.items()]
        lines = [line for entry in head for line in block_entry(entry, 0)]
        for reference, text in {draft._main: "\n".join([*lines, _SKELETON]), **_NEW_FILES}.items():
            files.write(reference, text.encode())
        return draft

    @property
    def files(self) -> tuple[str, ...]:
        """The paths that `commit` would write."""
        return tuple(map(self._files.name, self._files.changed()))

    def file_of(self, section: str) -> str:
        """The path of the file that an edit to this section changes."""
        return self._files.name(self._locate((section,))[0])

    def load(self) -> Domain:
        """The domain as it stands. Raises one error that lists every problem."""
        source = self._source()
        return Domain(source, *validate(source))

    def extend(self, keys: Keys, entries: Sequence[YamlEntry]) -> None:
        """Add to a list or a map, which is made if it is missing. A file is parsed once for them all."""
        if not entries:
            return
        entries = [YamlEntry(escape_templates(e.value, (*keys, e.key or 0)), e.notes, e.key) for e in entries]
        is_list = entries[0].key is None
        with self.transaction():
            layout, node = self._collection(keys, [] if is_list else {})
            self._splice([keys], splicing.adding(layout, node, entries), partial(_with, entries))

    def comment(self, section: str, *texts: str) -> None:
        """End a list with comments of one line each, but for those that its file has already."""
        if not texts:
            return
        with self.transaction():
            layout, node = self._collection((section,), [])
            present = {line.strip() for line in layout.text.split("\n")}
            if lines := [line for line in dict.fromkeys(map(comment, texts)) if line not in present]:
                self._splice([(section,)], splicing.commenting(layout, node, lines))

    def comments(self, section: str) -> list[str]:
        """The text of each line that is a comment, in the file that holds a section."""
        lines = map(str.strip, self._files.read_text(self._locate((section,))[0]).split("\n"))
        return [line.lstrip("# ") for line in lines if line.startswith("#")]

    def set(self, keys: Keys, value: Any) -> None:
        """Replace a value or add a key to a map.

        A section that is a Markdown file is replaced whole, and keeps its encoding and its line endings.
        """
        reference, inner = self._locate(keys)
        if reference.endswith(".md"):
            text = escape_templates(value, (*keys, "")).replace("\r\n", "\n")
            everything = Splice(0, len(self._files.read_text(reference)), text)
            self._files.write(reference, spliced(self._files.read_bytes(reference), [everything]))
        elif (node := (layout := _layout(self._files.read_text(reference))).find(inner)) is None:
            self.extend(keys[:-1], [YamlEntry(value, key=str(keys[-1]))])
        else:
            value = escape_templates(value, keys)
            self._splice([keys], splicing.replacing(layout, node, value), lambda _: value)

    def notes(self, keys: Keys) -> list[str]:
        """The TODO notes above an item and within it."""
        layout, spans = self._note_spans(keys)
        return [layout.text[start:end].partition(TODO)[2].strip() for start, end in spans]

    def accept(self, *items: Keys) -> None:
        """Mark items as reviewed, and remove their notes. A file is edited once for all of its items."""
        with self.transaction():
            for keys in items:
                if self._find((*keys, "review"))[1] is None:  # It has the key through a YAML anchor.
                    self.set((*keys, "review"), Trusted("accepted"))
            by_file: dict[str, list[Keys]] = {}
            for keys in items:
                by_file.setdefault(self._locate(keys)[0], []).append(keys)
            for in_file in by_file.values():
                # A task's notes take in those of its criteria.
                splices = dict.fromkeys(splice for keys in in_file for splice in self._accepting(keys))
                self._splice([(*keys, "review") for keys in in_file], list(splices), lambda _: "accepted")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes back the edits made inside if it ends in an error, as it does when `load` rejects them."""
        edits = dict(self._files.edits)
        try:
            yield
        except BaseException:
            self._files.edits = edits
            raise

    def commit(self) -> None:
        """Write every changed file, or none. The draft can then be edited and committed again."""
        self._files.commit()
        self._parsed = None

    def _source(self) -> DomainSource:
        if self._parsed is None or self._parsed[0] != self._files.edits:
            self._parsed = dict(self._files.edits), DomainSource(self._files, self._main)
        return self._parsed[1]

    def _locate(self, keys: Keys) -> tuple[str, Keys]:
        """The file that holds a place, and the way there inside it."""
        source = self._source()
        if keys and keys[0] in source.included:
            return source.root.value[keys[0]], keys[1:]
        return self._main, keys

    def _find(self, keys: Keys) -> tuple[YamlLayout, YamlNode | None]:
        reference, inner = self._locate(keys)
        layout = _layout(self._files.read_text(reference))
        return layout, layout.find(inner)

    def _collection(self, keys: Keys, empty: Any) -> tuple[YamlLayout, YamlNode | None]:
        """The list or the map to add to. One that is missing is written as `empty` first."""
        is_whole_file = not self._locate(keys)[1]
        is_missing = reduce(_step, keys, self._source().value) is None
        if not is_whole_file and is_missing and self._find(keys)[1] is None:
            self.set(keys, empty)
        layout, node = self._find(keys)
        if (node is None and not is_whole_file) or (node is not None and node.kind == "alias"):
            raise self._not_editable(keys)
        return layout, node

    def _note_spans(self, keys: Keys) -> tuple[YamlLayout, list[Span]]:
        layout, node = self._find(keys)
        spans = [] if node is None else layout.comments(node)
        return layout, [span for span in spans if layout.text[slice(*span)].lstrip("# ").startswith(TODO)]

    def _accepting(self, keys: Keys) -> list[Splice]:
        layout, node = self._find((*keys, "review"))
        if node is None:
            raise self._not_editable(keys)
        notes = [splicing.removing(layout, span) for span in self._note_spans(keys)[1]]
        return [*splicing.replacing(layout, node, "accepted"), *notes]

    def _splice(
        self, places: Sequence[Keys], splices: Sequence[Splice], change: Callable[[Any], Any] = copied
    ) -> None:
        """Keeps the splices only if the file then reads as before, but for that change at each place."""
        reference = self._locate(places[0])[0]
        name, content = self._files.name(reference), spliced(self._files.read_bytes(reference), splices)
        holder = [copied(_data(self._files.read_text(reference), name))]
        for keys in places:
            *parents, last = (0, *self._locate(keys)[1])
            parent: Any = reduce(_step, parents, holder)
            parent[last] = change(parent[last])
        try:
            is_faithful = _data(decode(content, name), name) == holder[0]
        except EvalctlError:
            is_faithful = False
        if not is_faithful:
            raise self._not_editable(places[0])
        self._files.write(reference, content)

    def _not_editable(self, keys: Keys) -> EvalctlError:
        place = self._source().problem(keys, "")
        message = "This cannot be changed without changing something else, as a YAML anchor or alias would."
        error = unusable(place.file, message, place.line, spell_path(keys))
        return error.amend(hint="Make the change by hand, or write the shared value out in full.")


def _with(entries: Sequence[YamlEntry], before: Any) -> Any:
    if entries[0].key is None:
        return [*(before or []), *(entry.value for entry in entries)]
    return (before or {}) | {entry.key: entry.value for entry in entries}


def _step(value: Any, key: str | int) -> Any:
    return value.get(key) if isinstance(value, dict) else value and value[key]


def _data(text: str, name: str) -> Any:
    """Text that ends a file reads as if its line were ended, since anything added after it ends it."""
    return parse_yaml(text if text.endswith("\n") else text + "\n", name).value
