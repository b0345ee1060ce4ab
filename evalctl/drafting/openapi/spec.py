"""A spec's files, and the `$ref`s between them. Nothing is downloaded."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evalctl.contract.errors import EvalctlError
from evalctl.domain.world.values import as_text
from evalctl.files.formats.json_reader import parse_json
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.text import read_text, unusable

Map = dict[str, Any]

# What a reference that cannot be followed resolves to: a map with this key, which holds the reason.
UNRESOLVED = "$unresolved"

_MOST_HOPS = 50


def as_map(value: Any) -> Map:
    """Real specs break their own schema, so a part of the wrong type counts as absent."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


class OpenApiSpec:
    """A parsed OpenAPI or Swagger file, with the files that it refers to.

    `unresolved` lists why each reference that was needed could not be followed. `credentials` have the name
    and the place of each parameter that carries one.
    """

    def __init__(self, path: Path) -> None:
        self.unresolved: dict[str, None] = {}
        self._roots = (path.resolve().parent, Path.cwd().resolve())
        self._files: dict[Path, Any] = {}
        self._file_of: dict[int, Path] = {}
        self.root = as_map(self._read(path.resolve(), str(path)))
        version = str(self.root.get("openapi") or self.root.get("swagger") or "")
        if not version:
            message = 'This is not an OpenAPI or Swagger file, which has "openapi" or "swagger" at its top.'
            raise unusable(str(path), message)
        if not re.match(r"[23](\.|$)", version):
            raise unusable(str(path), f"Version {version} cannot be read. Convert it to OpenAPI 3.")
        schemes = as_map(as_map(self.root.get("components")).get("securitySchemes"))
        schemes = schemes | as_map(self.root.get("securityDefinitions"))
        named = (scheme for scheme in map(self.resolve, schemes.values()) if "name" in scheme)
        self.credentials = [(as_text(scheme["name"]), as_text(scheme.get("in"))) for scheme in named]

    def base_path(self) -> str:
        """The path of the first server's URL, such as `/v2`. A served world's is a token, and is left out."""
        server = as_map(next(iter(as_list(self.root.get("servers"))), None))
        url = as_text(server.get("url") or self.root.get("basePath"))
        for name, variable in as_map(server.get("variables")).items():
            url = url.replace(f"{{{name}}}", as_text(as_map(variable).get("default")))
        path = re.sub(r"^[^/]*//[^/]*|[?#].*", "", url).rstrip("/")
        return path if path.startswith("/") and not re.search(r"/w/[\w-]{16,}$", path) else ""

    def resolve(self, node: Any) -> Map:
        """What a node stands for, with any keys that were written beside its `$ref`."""
        found, beside = as_map(node), dict[str, Any]()
        for _ in range(_MOST_HOPS):
            if not isinstance(found.get("$ref"), str):
                return found | beside if beside else found
            beside = {key: value for key, value in found.items() if key != "$ref"} | beside
            found = self.target(found)
        return self._failed(as_map(node)["$ref"], "it leads back to itself")

    def target(self, node: Map) -> Map:
        """What a node's own `$ref` points at."""
        reference: str = node["$ref"]
        file, _, pointer = reference.partition("#")
        if re.match(r"[A-Za-z][\w+.-]*:|//", file):
            return self._failed(reference, "it is remote, and nothing is downloaded")
        home = self._file_of[id(node)]
        try:
            path = Path(os.path.realpath(home.parent / unquote(file))) if file else home
            if not any(path.is_relative_to(root) for root in self._roots):
                return self._failed(reference, "it is outside the spec's folder and the current directory")
            found = self._read(path, file)
        except EvalctlError as error:
            return self._failed(reference, error.message.rstrip("."))
        except ValueError:
            return self._failed(reference, "no file can have that name")
        steps = unquote(pointer).split("/")
        for step in steps[1:]:
            found = _child(found, step.replace("~1", "/").replace("~0", "~"))
        return self._failed(reference, "nothing is there") if found is None or steps[0] else as_map(found)

    def _failed(self, reference: str, cause: str) -> Map:
        reason = f"$ref {reference} was not read: {cause}."
        self.unresolved[reason] = None
        return {UNRESOLVED: reason}

    def _read(self, path: Path, name: str) -> Any:
        if path not in self._files:
            self._files[path] = _parse(read_text(path, name), name)
            waiting = [self._files[path]]
            while waiting:
                if isinstance(node := waiting.pop(), dict) and "$ref" in node:
                    self._file_of[id(node)] = path
                waiting += node.values() if isinstance(node, dict) else as_list(node)
        return self._files[path]


def _child(node: Any, step: str) -> Any:
    if isinstance(node, list):
        return {str(index): item for index, item in enumerate(node)}.get(step)
    return as_map(node).get(step)


def _parse(text: str, name: str) -> Any:
    if text.lstrip().startswith("{"):
        try:
            return parse_json(text, name, keys_may_repeat=True)  # Those of generated specs do.
        except EvalctlError:
            if name.lower().endswith(".json"):
                raise
    document = parse_yaml(text, name)
    _respell(document.value, document.spellings, is_text=False)
    return document.value


def _respell(node: Any, spellings: Mapping[tuple[int, str | int], str], *, is_text: bool) -> None:
    """A bare `01234` is a code, and a bare `1.10` is text where the schema says string."""
    is_text = as_map(node).get("type") == "string" if isinstance(node, dict) else is_text
    slots: Iterable[Any] = node if isinstance(node, dict) else range(len(as_list(node)))
    for slot in slots:
        spelling = spellings.get((id(node), slot))
        if spelling is None:
            _respell(node[slot], spellings, is_text=is_text)
        elif is_text or re.match(r"0\d", spelling):
            node[slot] = spelling
