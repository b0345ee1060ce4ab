"""The scorers that read a runner's output as JSON."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar

from msgspec import Struct

from evalctl.contract.words import clip
from evalctl.files import json_schema
from evalctl.files.document import spell_path
from evalctl.files.formats.json_reader import loads
from evalctl.files.hashing import canonical_json
from evalctl.files.shape import Flaw
from evalctl.workspace.evidence import WorkspaceEvidence
from evalctl.workspace.scorers.protocol import Scorer, ScorerVerdict, no_verdict, pass_unless, quoted
from evalctl.workspace.spec.formats import ScorerEntry

_MAX_FINDINGS = 20


class JsonSchemaScorer(Scorer):
    """Passes if the output is JSON that satisfies `json_schema`."""

    name = "json-schema"
    words = "The output must be JSON that fits the schema"
    applies_patterns = True
    keys: ClassVar[Mapping[str, Any]] = {"json_schema": dict[str, Any] | bool | None}
    reads_runner = True

    def applies(self, expect: dict[str, Any]) -> bool:
        return "json_schema" in expect

    def expect_flaws(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        if isinstance(schema := expect["json_schema"], dict) and schema:
            for keys, message in _schema_flaws(canonical_json(schema)):
                yield ("json_schema", *keys), message

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        yield f"The schema is {quoted([case['expect']['json_schema']])}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        schema = evidence.expect["json_schema"]
        accepts_all = schema is None or schema is True or schema == {}
        try:
            # NaN is within every bound that a schema can set, so a real schema gets strict JSON.
            value = json.loads(evidence.output) if accepts_all else loads(evidence.output)
        except (ValueError, RecursionError) as error:
            return pass_unless([{"why": f"output is not JSON: {getattr(error, 'msg', error)}"}])
        return ScorerVerdict(ok=True) if accepts_all else _validated(value, schema or {"not": {}})


@lru_cache(maxsize=64)
def _schema_flaws(schema: bytes) -> list[Flaw]:
    return json_schema.schema_flaws(json.loads(schema))


def _validated(value: Any, schema: dict[str, Any]) -> ScorerVerdict:
    from evalctl.files.schema_validator import SchemaValidator

    if found := _schema_flaws(canonical_json(schema)):
        return no_verdict(f"json_schema cannot be used: {found[0][1]}")
    try:
        errors = SchemaValidator(schema).violations(value, _MAX_FINDINGS)
    except OverflowError:
        return no_verdict("a number in the output is too large", blames_output=True)
    except RecursionError:
        return no_verdict("json_schema refers to itself without end")
    except ValueError as cause:
        return no_verdict(f"json_schema cannot be used: {cause}")
    # The library's wording changes between its releases, so only the note holds it.
    broken = sorted({(spell_path(tuple(error.absolute_path)), str(error.validator)) for error in errors})
    return ScorerVerdict(
        ok=not errors,
        findings=tuple(
            {"why": "output breaks the schema", "path": at, "keyword": rule} for at, rule in broken
        ),
        note="\n".join(clip(f"{error.json_path}: {error.message}", 200) for error in errors),
    )


class Threshold(Struct, frozen=True, forbid_unknown_fields=True):
    """The value of `numeric_threshold`: a dotted path into the output, and its bounds."""

    path: str = ""
    gte: float | None = None
    lte: float | None = None


class NumericThresholdScorer(Scorer):
    """Passes if a number in the output is within the bounds of `numeric_threshold`."""

    name = "numeric-threshold"
    words = "A number in the output must be within its bounds"
    keys: ClassVar[Mapping[str, Any]] = {"numeric_threshold": Threshold | None}
    reads_runner = True

    def expect_flaws(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        if "path" not in expect["numeric_threshold"]:
            yield ("numeric_threshold",), 'The key "path" is required. Add it.'

    def expect_warnings(self, expect: dict[str, Any]) -> Iterator[Flaw]:
        if _bounds(expect) == (None, None):
            yield ("numeric_threshold",), 'With neither "gte" nor "lte", any value passes.'

    def particulars(self, case: dict[str, Any]) -> Iterator[str]:
        expect = case["expect"]
        yield f"{expect['numeric_threshold']['path']} must be {_bounds_in_words(expect) or 'present'}."

    def judge(self, entry: ScorerEntry, evidence: WorkspaceEvidence) -> ScorerVerdict:
        path = evidence.expect["numeric_threshold"]["path"]
        least, most = _bounds(evidence.expect)
        try:
            value = json.loads(evidence.output)
        except (ValueError, RecursionError):
            return no_verdict("output is not JSON", blames_output=True)
        for key in path.split("."):
            if not isinstance(value, dict) or key not in value:
                return no_verdict(f"output has no value at {path}", blames_output=True)
            value = value[key]
        if (least, most) != (None, None) and not isinstance(value, int | float):
            return no_verdict(f"the value at {path} is not a number", blames_output=True)
        ok = (least is None or value >= least) and (most is None or value <= most)
        return ScorerVerdict(
            ok=ok, note="" if ok else f"{path} is {value}, and must be {_bounds_in_words(evidence.expect)}."
        )


def _bounds_in_words(expect: dict[str, Any]) -> str:
    bounds = zip(("at least", "at most"), _bounds(expect), strict=True)
    return " and ".join(f"{words} {bound}" for words, bound in bounds if bound is not None)


def _bounds(expect: dict[str, Any]) -> tuple[Any, Any]:
    return expect["numeric_threshold"].get("gte"), expect["numeric_threshold"].get("lte")
