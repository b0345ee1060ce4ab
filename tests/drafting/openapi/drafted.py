"""Drafts a spec through the command line, and calls the tools that come out."""

import re
from pathlib import Path

from evalctl.domain.load import load_domain
from evalctl.drafting.edit import Draft

LEGAL = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
HEAD = "openapi: 3.1.0\ninfo: {title: Shop}\n"
_TASK = "- {id: t, user: {instructions: Ask.}, expect: {reply_includes: [yes]}}\n"


class Drafted:
    def __init__(self, cli, spec, *flags):
        """`spec` is a file, or what follows `info` in one."""
        file = spec if isinstance(spec, Path) else cli.write("spec.yaml", HEAD + spec)
        self.reply = cli("init", "--openapi", file, "-o", "d", *flags)
        self.data = self.reply.data["openapi"]
        cli.write("d/tasks.yaml", _TASK)
        self.domain = load_domain(Path("d"))
        self.text = Path("d/domain.yaml").read_text(encoding="utf-8")
        self.tools = {tool.name: tool for tool in self.domain.spec.tools}
        self.tables = self.domain.spec.world.tables
        self.episode = self.domain.start(self.domain.tasks[0])
        assert self.domain.warnings == ()
        for tool in self.tools.values():
            assert all(map(LEGAL.fullmatch, (tool.name, *tool.params)))
            assert (tool.review == "pending") == bool(self.notes(tool.name))

    def notes(self, tool):
        return " ".join(Draft.open(Path("d")).notes(("tools", list(self.tools).index(tool))))

    def call(self, tool, /, **args):
        outcome = self.episode.call(tool, args)
        assert outcome.ok, outcome.error
        return outcome.result

    def refusal(self, tool, /, **args):
        outcome = self.episode.call(tool, args)
        assert not outcome.ok
        return outcome.error


def json_of(schema, more=""):
    return f"{{content: {{application/json: {{schema: {schema}{more and ', ' + more}}}}}}}"


def answering(schema, more=""):
    return f"responses: {{200: {json_of(schema, more)}}}"


def posting(schema, components=""):
    """A spec whose one tool is `create_note`."""
    path = f"paths: {{/notes: {{post: {{requestBody: {json_of(schema)}}}}}}}\n"
    return path + f"components: {{schemas: {{{components}}}}}\n"
