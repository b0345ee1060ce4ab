"""The verbs, in the order that help lists them. One is imported only when it is needed."""

from importlib import import_module

from evalctl.cli.verb import Verb

SECTIONS = {
    "Discover": (
        "capabilities",
        "schema",
        "robot-docs guide",
        "robot-docs page",
        "robot-docs all",
        "robot-docs install",
        "doctor",
        "completion",
    ),
    "Author": (
        "init",
        "import git",
        "import swe-bench",
        "import tau-bench",
        "import trajectories",
        "import traces",
        "suite add",
        "suite list",
        "case add",
        "case list",
        "scorer add",
        "review",
    ),
    "Prove the suite, at no cost": ("validate", "lint", "audit", "plan"),
    "Run": ("demo", "run", "probe", "replay", "leaderboard", "wait", "cancel", "serve", "mcp"),
    "Judge": ("judge", "calibrate"),
    "Read": (
        "status",
        "report",
        "show",
        "triage",
        "compare",
        "history",
        "regrade",
        "jobs list",
        "jobs get",
        "jobs prune",
    ),
}
VERB_NAMES = tuple(name for names in SECTIONS.values() for name in names)
TOP_LEVEL = tuple(dict.fromkeys(name.split()[0] for name in VERB_NAMES))


def load_verb(name: str) -> Verb:
    verb: Verb = import_module(f"evalctl.cli.verbs.{name.replace(' ', '_').replace('-', '_')}").VERB
    return verb


def family(top: str) -> list[Verb]:
    """A top-level verb, or all of its subcommands."""
    return [load_verb(name) for name in VERB_NAMES if name.split()[0] == top]


def subcommands(top: str) -> list[str]:
    return [name.split()[1] for name in VERB_NAMES if name.startswith(f"{top} ")]
