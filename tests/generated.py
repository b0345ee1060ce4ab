"""Everything that is generated from the code. `make generate` writes it, and a test fails when it drifts."""

import inspect
import json
import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import get_args
from unittest import mock

import evalctl
from evalctl.cli.flags import GLOBAL
from evalctl.cli.registry import TOP_LEVEL, VERB_NAMES, load_verb
from tests import schemas
from tests.package import promise
from tests.support.cli import Cli
from tests.support.shop import SHOP, rash_agent, set_up_shop

ROOT = Path(__file__).parents[1]
# Every file in these folders is generated.
FOLDERS = ("schemas", "goldens/help", "goldens/errors", "goldens/reports")

ERRORS = {
    "unknown-verb": "stauts golden",
    "unknown-subcommand": "jobs lst",
    "unknown-flag": "status golden --limt 2",
    "missing-value": "run shop --jobs",
    "ambiguous-threshold": "run shop --fail-under 0.9",
    "unknown-suite": "validate shpo",
    "unknown-run": "report goldne",
    "unknown-task": "plan shop --tasks shiped",
    "invalid-domain": "validate broken",
    "conflict": "run shop --agent noop --run-id golden",
    "stored-agent": "replay --failed golden",
}


KEYWORDS_HEADER = '''\
"""For type checkers. `make generate` writes this file from the declarations of the options."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from evalctl.runs.results import Results
from evalctl.scores.comparison import Baseline

class RunKeywords(TypedDict, total=False):
    """The keywords of `evalctl.run`."""

'''


def generate():
    """Each file's text, by its path from the root of the repository."""
    files = {"schemas/envelope.schema.json": pretty(schemas.envelope_schema())}
    files["schemas/vocabularies.schema.json"] = pretty(schemas.vocabularies_schema())
    files |= {f"schemas/verbs/{top}.schema.json": pretty(schemas.verb_schema(top)) for top in TOP_LEVEL}
    files |= {
        f"schemas/files/{name}.schema.json": pretty(build()) for name, build in schemas.FILE_SCHEMAS.items()
    }
    files["evalctl/workflows/run_keywords.pyi"] = run_keywords()
    files["goldens/promise.json"] = promise.as_text(promise.extended(promise.pinned(), promise.today()))
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        # An empty PATH hides whichever integrations this machine happens to have.
        mock.patch.dict(os.environ, {"SOURCE_DATE_EPOCH": "1700000000", "PATH": folder}, clear=True),
        Cli(Path(folder)) as cli,
    ):
        capabilities = cli("capabilities").data
        files |= help_pages(cli) | reports(cli) | errors(cli)
    return files | {
        "goldens/capabilities.json": pretty(capabilities),
        "docs/reference/cli.md": reference(capabilities),
    }


def run_keywords():
    """A type checker cannot follow how the keywords of `evalctl.run` are derived, so it gets a stub."""

    def spelled(hint):
        members = [
            each.__name__ if isinstance(each, type) else str(each) for each in get_args(hint) or [hint]
        ]
        text = re.sub(r"ForwardRef\('(\w+)'\)", r"\1", " | ".join(members))
        return re.sub(r"[\w.]+\.(?=[A-Z])", "", text).replace("NoneType", "None").replace("'", '"')

    _suite, *keywords = inspect.signature(evalctl.run).parameters.values()
    return KEYWORDS_HEADER + "".join(f"    {each.name}: {spelled(each.annotation)}\n" for each in keywords)


def pretty(value):
    return json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def help_pages(cli):
    pages = {name.replace(" ", "-"): cli(*name.split(), "--help").stdout for name in VERB_NAMES}
    return {f"goldens/help/{name}.txt": text for name, text in {"evalctl": cli().stdout, **pages}.items()}


def reports(cli):
    flaky = rash_agent('if "cancel-b#1" in self.session.id: return "No."')
    run = set_up_shop(cli, flaky, SHOP.replace("id: shipped", "id: shipped\n    critical: true"))
    with mock.patch("time.perf_counter", lambda: 0):
        cli(*run, "-k", 2, "--fail-under", 90, "--run-id", "golden")
    return {
        "goldens/reports/domain.json": pretty(cli("report", "golden").data),
        "goldens/reports/domain.md": cli("report", "golden", "--format", "markdown").stdout,
        "goldens/reports/domain.txt": cli("report", "golden", "--text").stdout,
    }


def errors(cli):
    cli.write("broken/domain.yaml", SHOP.replace("called: [cancel_order]", "called: [cancel_ordr]"))
    envelopes = {name: cli(*words.split()).envelope for name, words in ERRORS.items()}
    for envelope in envelopes.values():
        envelope["meta"] |= {"request_id": "req_" + "0" * 20, "elapsed_ms": 0}
    return {f"goldens/errors/{name}.json": pretty(envelope) for name, envelope in envelopes.items()}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def parameters(params):
    def spelled(param):
        value = "|".join(param.choices) or param.value
        return "`" + " ".join(filter(None, [", ".join(param.names), value])) + "`"

    return table(
        ["Parameter", "Meaning"], [[spelled(p), p.help + " Repeatable." * p.repeats] for p in params]
    )


def reference(capabilities):
    blocks = [
        "# Command reference",
        "`make generate` writes this page from the verbs' declarations. "
        "[The contract](contract.md) explains the envelope.",
        "## Flags of every verb",
        parameters(GLOBAL),
    ]
    for verb in map(load_verb, VERB_NAMES):
        facts = [f"Exits: {', '.join(str(int(exit)) for exit in verb.exits)}."]
        facts += ["It writes files."] * verb.mutates + ["It can cost money."] * verb.paid
        facts += [f"With `{verb.mutates_with}` it writes files."] if verb.mutates_with else []
        blocks += [f"## {verb.name}", " ".join(filter(None, [verb.summary, verb.details, *facts]))]
        blocks += [parameters(verb.params)] * bool(verb.params)
    codes = sorted(capabilities["error_codes"].items())
    blocks += [
        "## Codes",
        "A code whose surface is not `envelope` is stored with a trial, and does not end the command.",
        table(
            ["Code", "Exit", "Surface", "Meaning"],
            [[f"`{code}`", info.get("exit", ""), info["surface"], info["meaning"]] for code, info in codes],
        ),
        "## Environment variables",
        table(
            ["Variable", "Meaning"], [[f"`{name}`", text] for name, text in capabilities["env_vars"].items()]
        ),
    ]
    return "\n\n".join(blocks) + "\n"


def on_disk():
    return {
        str(file.relative_to(ROOT))
        for folder in FOLDERS
        for file in (ROOT / folder).rglob("*")
        if file.is_file()
    }


if __name__ == "__main__":
    generated = generate()
    for name in on_disk() - set(generated):
        (ROOT / name).unlink()
    for name, text in generated.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8")
    print(f"Wrote {len(generated)} files.")
