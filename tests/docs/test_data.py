"""Every YAML and JSON block is a file that evalctl reads or writes, or a part of one."""

import re
import typing
from functools import cache

import pytest
from msgspec import Struct, inspect
from msgspec.structs import astuple

from evalctl.contract.envelope import Envelope
from evalctl.conversation.agents.deployed.format import AgentFile
from evalctl.conversation.recorded.recording import _PlainRecord
from evalctl.domain.spec.domain import DomainFile
from evalctl.domain.spec.tools import EXPR
from evalctl.domain.world.where import ANY, OPERATORS
from evalctl.files.formats.json_reader import parse_json, parse_json_lines
from evalctl.files.formats.yaml_reader import parse_yaml
from evalctl.files.shape import flaws
from evalctl.models.prices import Rates
from evalctl.workflows.leaderboard.models_file import ModelsFile
from evalctl.workspace.scorers.command import _PrintedVerdict
from evalctl.workspace.spec.formats import CaseRecord, SuiteFile
from tests.docs.pages import PAGES, Block, blocks, name_of

YAML_FORMATS = (DomainFile, ModelsFile, AgentFile)
JSON_FORMATS = (SuiteFile, CaseRecord, _PlainRecord, _PrintedVerdict, Envelope)


@cache
def parts(formats):
    """Each Struct within the formats, as the types of its fields."""
    found = {}

    def visit(kind):
        if isinstance(kind, inspect.StructType):
            if kind.cls in found:
                return
            hints = typing.get_type_hints(kind.cls, include_extras=True)
            found[kind.cls] = {field.encode_name: hints[field.name] for field in kind.fields}
        for inner in astuple(kind) if isinstance(kind, Struct) else kind if isinstance(kind, tuple) else ():
            visit(inner)

    visit(inspect.multi_type_info(formats))
    return list(found.values())


def is_part_of(formats, value):
    if isinstance(value, list):
        return all(is_part_of(formats, item) for item in value)
    return isinstance(value, dict) and any(
        value.keys() <= fields.keys() and not any(flaws(value[key], fields[key]) for key in value)
        for fields in parts(formats)
    )


def is_valid(block):
    """A block that the reader saves is only parsed here, since the commands of its page load it."""
    if block.language == "yaml":
        value = parse_yaml(block.text, "block").value
        has_known_operators = set(re.findall(r"(\$\w+):", block.text)) <= {ANY, EXPR, *OPERATORS}
        is_github_workflow = "jobs" in value
        return block.file or is_github_workflow or (has_known_operators and is_part_of(YAML_FORMATS, value))
    if block.language == "jsonl" or (block.file or "").endswith(".jsonl"):
        value = [record for _, record in parse_json_lines(block.text, "block")]
    else:
        value = parse_json(block.text, "block")
    return block.file or is_part_of(JSON_FORMATS, value) or not flaws(value, dict[str, Rates])


def data_blocks(page):
    return [block for block in blocks(page) if block.language in ("yaml", "json", "jsonl")]


@pytest.mark.parametrize("page", [page for page in PAGES if data_blocks(page)], ids=name_of)
def test_a_pages_yaml_and_json_fit_the_formats(page):
    assert [block.text for block in data_blocks(page) if not is_valid(block)] == []


@pytest.mark.parametrize(
    "text",
    ["expect: {calld: [refund]}", "critical: maybe", "where: {rate: {$atleast: 1}}", "- {tool: a, arg: {}}"],
)
def test_a_wrong_part_is_found(text):
    assert not is_valid(Block("yaml", text, ""))
