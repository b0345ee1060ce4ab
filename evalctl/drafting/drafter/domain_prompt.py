"""What a model is told of a domain. Each part has a budget, so a prompt does not grow with the domain."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from evalctl.contract.words import clip
from evalctl.domain.load import Domain
from evalctl.domain.world.values import as_json
from evalctl.models.dialogue import byte_size

# In bytes.
POLICY_BUDGET = 100_000
TOOLS_BUDGET = 60_000
RULES_BUDGET = 20_000
_TABLES_BUDGET = 10_000
_ROWS_BUDGET = 15_000
_PERSONAS_BUDGET = 4_000
_LONGEST_ROW = 1_500
_SAMPLE_ROWS = 3
_LONGEST_NAME_IN_WORDS = 3

_TOKEN = re.compile(r"\w(?:[\w@.-]*\w)?")


class DomainPrompt:
    """The parts of a prompt that describe a domain: its policy, tools, rows, rules and personas.

    `soft_rules` are the comments on rules that nothing checks.
    """

    def __init__(self, domain: Domain, soft_rules: Sequence[str] = ()) -> None:
        self.domain, self._soft_rules = domain, soft_rules
        keys = ("name", "description", "params", "input_schema", "checks", "ops")
        lines = [_line(tool, *keys) for tool in domain.spec.tools]
        self._tools = [(line, _stems(line)) for line in lines]

    @property
    def warnings(self) -> list[str]:
        cuts = []
        if sum(byte_size(line) + 1 for line, _ in self._tools) > TOOLS_BUDGET:
            cuts.append(
                "The tools do not all fit in a prompt, so each call sees those that share most words with "
                "its document. Draft a smaller domain with --include."
            )
        if byte_size(self.domain.spec.policy) > POLICY_BUDGET:
            cuts.append(f"A transcript's call sees only the first {POLICY_BUDGET:,} bytes of the policy.")
        return cuts

    def policy(self) -> str:
        return tagged("policy", self.domain.spec.policy.encode()[:POLICY_BUDGET].decode(errors="ignore"))

    def api(self, document: str) -> str:
        stems = _stems(document)
        ranked = sorted(self._tools, key=lambda tool: -len(tool[1] & stems) / (len(tool[1]) + 10))
        tables = (
            as_json({"table": name, "key": table.key_field, "fields": _fields(table.rows.values())})
            for name, table in self.domain.compiled.seed.items()
        )
        clock = self.domain.spec.clock
        return (
            _within("tools", (line for line, _ in ranked), TOOLS_BUDGET)
            + _within("tables", tables, _TABLES_BUDGET)
            + _within("rows", self._rows(document), _ROWS_BUDGET)
            + tagged("clock", clock or "none")
        )

    def rules(self) -> str:
        invariants = (_line(each, "id", "description", *each.rules) for each in self.domain.spec.invariants)
        return _within("existing_rules", (*invariants, *self._soft_rules), RULES_BUDGET)

    def personas(self) -> str:
        lines = (_line(persona, "id", "description") for persona in self.domain.spec.personas)
        return _within("personas", lines, _PERSONAS_BUDGET)

    def _rows(self, document: str) -> Iterator[str]:
        """Those that the document mentions, and then a few of each table."""
        seed, words = self.domain.compiled.seed, _TOKEN.findall(document.lower())
        lengths = range(1, _LONGEST_NAME_IN_WORDS + 1)
        phrases = (" ".join(words[at : at + n]) for n in lengths for at in range(len(words)))
        mentioned = [self._index[phrase] for phrase in dict.fromkeys(phrases) if phrase in self._index]
        samples = [(name, key) for name, table in seed.items() for key in islice(table.rows, _SAMPLE_ROWS)]
        for name, key in dict.fromkeys(mentioned + samples):
            yield clip(f"{name}: {as_json(seed[name].rows[key])}", _LONGEST_ROW)

    @cached_property
    def _index(self) -> dict[str, tuple[str, str]]:
        """A row for each key, and for each text that a field holds."""
        seed = self.domain.compiled.seed
        rows = [(name, key, row) for name, table in seed.items() for key, row in table.rows.items()]
        texts = {
            value.lower(): (name, key)
            for name, key, row in reversed(rows)
            for value in row.values()
            if isinstance(value, str)
        }
        return texts | {key.lower(): (name, key) for name, key, _ in rows}


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>\n{text}\n</{tag}>\n"


def _within(tag: str, lines: Iterable[str], budget: int) -> str:
    kept, left_out = [], 0
    for line in lines:
        if byte_size(line) < budget:
            kept.append(line)
            budget -= byte_size(line) + 1
        else:
            left_out += 1
    return tagged(tag, "\n".join(kept + [f"({left_out} more are not shown)"] * bool(left_out)))


def _line(part: msgspec.Struct, *keys: str) -> str:
    written = msgspec.to_builtins(part)
    return msgspec.json.encode({key: written[key] for key in keys if key in written}).decode()


def _fields(rows: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(field for row in rows for field in row))


def _stems(text: str) -> set[str]:
    return {word[:5].lower() for word in re.findall(r"[A-Z]?[a-z]{3,}", text)}
