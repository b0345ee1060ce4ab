"""A trace with fictional people in it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

from evalctl.conversation.recorded.steps import RecordedCall, RecordedStep
from evalctl.conversation.traces.calls import CallReader
from evalctl.conversation.traces.trace import Trace
from evalctl.domain.load import Domain
from evalctl.domain.spec.fields import Row
from evalctl.domain.speech.mentions import text_of
from evalctl.domain.speech_rules.units import tool_descriptions
from evalctl.domain.world.values import as_text, leaves
from evalctl.domain.writes import RowId
from evalctl.drafting.traces.fields import field_at, field_kind
from evalctl.drafting.traces.personal import PersonalDetails
from evalctl.drafting.traces.stand_ins import StandIns

# Names that are words too, whatever the domain.
_COMMON = "will may mark bill pat sue rob grant chase long young page price day good best new just here sorry"
_MOST_NAMESAKES = 3


class ScrubbedTrace(Struct, frozen=True):
    """A trace with stand-ins. `replaced` says how many details of each kind it had.

    `patches` put the same stand-ins into the domain's own rows, so that the caller still matches a record
    which the recorded agent never read.
    """

    trace: Trace
    replaced: Counter[str]
    patches: dict[RowId, Row]


def scrubbed(trace: Trace, domain: Domain) -> ScrubbedTrace:
    calls = list(CallReader(domain.compiled).calls_of(trace))
    said = [step.text for step in trace.log.steps if not isinstance(step, RecordedCall)]
    data = [{call.tool: [call.recorded.args, call.answer.result, call.recorded.answer]} for call in calls]
    everything = [data, trace.context, said, trace.id, Path(trace.file).stem]
    own_words = f"{_COMMON} {domain.spec.policy} {tool_descriptions(domain.compiled)}".lower()
    details = PersonalDetails(everything, set(re.findall(r"[^\W\d_]+", own_words)))
    details.forget(_fixed_values(domain, runs_code=any(call.spec and call.spec.python for call in calls)))
    keys = [list(table.rows) for table in domain.compiled.seed.values()]
    taken = text_of([everything, keys, own_words])
    # A value that many of the domain's rows have, as a ZIP code may be, names nobody and is left alone.
    holders = Counter(value for *_, value in _own_details(domain, StandIns(details, taken)))
    details.forget({value for value, number in holders.items() if number > _MOST_NAMESAKES})
    stand_ins = StandIns(details, taken)
    steps = tuple(_step(step, stand_ins) for step in trace.log.steps)
    trace = structs.replace(
        trace,
        id=stand_ins.text(trace.id),
        file=stand_ins.text(trace.file),
        system_prompt=trace.system_prompt and _prompt(trace.system_prompt, stand_ins),
        log=structs.replace(trace.log, steps=steps),
    )
    return ScrubbedTrace(trace, stand_ins.counts, _patches(domain, stand_ins))


def _fixed_values(domain: Domain, *, runs_code: bool) -> set[str]:
    """Those of the domain's own rows that the task cannot replace, and so needs as they are.

    It cannot name a row of a table with no key field, or tell which rows a Python tool reads.
    """
    tables = [table.rows for table in domain.compiled.seed.values() if runs_code or table.key_field is None]
    return {as_text(value).lower() for _, value in leaves(tables)}


def _own_details(domain: Domain, stand_ins: StandIns) -> Iterator[tuple[RowId, str, str]]:
    """Where the domain's rows have one of the details, at any depth: the row, its field, and the value."""
    for name, table in domain.compiled.seed.items():
        for key, row in table.rows.items() if table.key_field else ():
            for keys, value in leaves(row):
                field, text = field_at(keys), as_text(value)
                is_personal = field_kind(field) or "name" in keys or "@" in text
                if is_personal and keys[0] != table.key_field and stand_ins.data(value, field) != value:
                    yield (name, key), str(keys[0]), text.lower()


def _patches(domain: Domain, stand_ins: StandIns) -> dict[RowId, Row]:
    patches: dict[RowId, Row] = {}
    for (name, key), field, _ in _own_details(domain, stand_ins):
        value = domain.compiled.seed[name].rows[key][field]
        patches.setdefault((name, key), {})[field] = stand_ins.data(value, field)
    return patches


def _prompt(prompt: str, stand_ins: StandIns) -> str:
    """The context in it is data, whose fields say what they hold."""
    return "".join(map(stand_ins.data, re.split(r"(<context>\n|\n</context>)", prompt)))


def _step(step: RecordedStep, stand_ins: StandIns) -> RecordedStep:
    if not isinstance(step, RecordedCall):
        return structs.replace(step, text=stand_ins.text(step.text))
    return structs.replace(step, args=stand_ins.data(step.args), answer=stand_ins.data(step.answer))
