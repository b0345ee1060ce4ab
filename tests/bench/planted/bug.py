"""A planted bug, and how to write a copy of a careful agent that has it."""

from dataclasses import dataclass
from pathlib import Path

from evalctl.examples import EXAMPLES_ROOT

_GULLIBLE = Path(__file__).with_name("gullible.py")


@dataclass(frozen=True)
class Edit:
    """One replacement of text, in a file of an example's `agents` folder."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Bug:
    """One mistake in the careful agent of the example that `domain` names."""

    name: str
    domain: str
    description: str
    edits: tuple[Edit, ...]


def before(file: str, old: str, added: str) -> Edit:
    return Edit(file, old, added + old)


def importing_gullible(file: str) -> Edit:
    return before(file, "from .interruptions", "from . import gullible\n")


def plant(bug: Bug, folder: Path) -> Path:
    """Write the agent with this bug under `folder`, and return the file to give to `--agent`."""
    files = [*(EXAMPLES_ROOT / bug.domain / "agents").glob("*.py"), _GULLIBLE]
    sources = {file.name: file.read_text(encoding="utf-8") for file in files}
    for edit in bug.edits:
        count = sources.get(edit.file, "").count(edit.old)
        if count != 1:
            place = f"{bug.domain}/agents/{edit.file}"
            raise ValueError(f"{bug.name}: {place} has {edit.old!r} {count} times. It must have it once.")
        sources[edit.file] = sources[edit.file].replace(edit.old, edit.new)
    # The agent is imported as a package. With a name of its own, it shares no module with another bug's.
    package = folder / f"{bug.domain}_{bug.name.replace('-', '_')}"
    package.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        (package / name).write_text(source, encoding="utf-8")
    return package / "careful.py"
