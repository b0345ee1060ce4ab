"""Help for evalctl as a whole, and for a verb that has subcommands."""

from collections.abc import Iterable

from evalctl.cli.flags import GLOBAL
from evalctl.cli.registry import SECTIONS, family, load_verb
from evalctl.contract.codes import Exit


def overview() -> str:
    sections = [
        "Usage: evalctl VERB [FLAGS]",
        "  Tells you whether your AI agent is safe to ship. Start with `evalctl demo`.",
        *(_section(job, ((name, load_verb(name).summary) for name in SECTIONS[job])) for job in SECTIONS),
        _section("Flags of every verb", ((", ".join(flag.names), flag.help) for flag in GLOBAL)),
        _section("Exits", ((str(int(exit)), exit.meaning) for exit in Exit)),
        "For scripts: `evalctl capabilities --brief` and `evalctl schema VERB`.\n"
        "For coding agents: `evalctl robot-docs guide`.",
    ]
    return "\n\n".join(sections)


def family_overview(top: str) -> str:
    rows = ((verb.name.split()[1], verb.summary) for verb in family(top))
    return f"Usage: evalctl {top} SUBCOMMAND [FLAGS]\n\n{_section('Subcommands', rows)}"


def _section(title: str, rows: Iterable[tuple[str, str]]) -> str:
    texts = dict(rows)
    width = max(12, *map(len, texts))
    return "\n".join([f"{title}:", *(f"  {name:<{width}}  {text}" for name, text in texts.items())])
