"""The flags that several verbs share, apart from the options of a run."""

from functools import partial

from evalctl.cli.verb import Verb
from evalctl.contract.errors import bad_value
from evalctl.contract.paging import DEFAULT_LIMIT, MAX_LIMIT
from evalctl.contract.param import VerbParam, argument, flag
from evalctl.suites.option_values import whole_number

GLOBAL = (
    flag("--json", help="Answer in the JSON envelope, as is the default in a pipe."),
    flag("--text", help="Answer in text, as is the default on a terminal."),
    flag(
        "--fields",
        value="PATHS",
        repeats=True,
        parse=lambda _, text: [path.strip() for path in text.split(",")],
        help="Answer in JSON with only these parts of data, as in outcome,failures.id.",
    ),
    flag("--no-color", help="Use no colour. NO_COLOR does the same."),
    flag(
        "--exit-style",
        value="STYLE",
        choices=("default", "grep"),
        help="With grep, a failed gate exits 1 and any error exits 2.",
    ),
    flag("--version", help="Print the version. After a verb it does nothing."),
    flag("--help", "-h", help="Show help, and change nothing."),
)


def global_flags(verb: Verb | None) -> tuple[VerbParam, ...]:
    """A verb that has no envelope refuses --json and --fields, so that no script takes its text for one."""
    return tuple(each for each in GLOBAL if each.field not in ("json", "fields") or verb is None or verb.data)


PAGING = (
    flag(
        "--limit",
        value="N",
        parse=partial(whole_number, most=MAX_LIMIT),
        help=f"Items on a page (default {DEFAULT_LIMIT}, at most {MAX_LIMIT}).",
    ),
    flag("--cursor", value="ID", help="Go on after the item with this id."),
)


def _timezone(name: str, text: str) -> str:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(text).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise bad_value(name, f'"{text}" is not a time zone.', "Write one such as America/Chicago.") from None


TIMEZONE = flag(
    "--timezone",
    value="ZONE",
    parse=_timezone,
    help="The zone of the domain's clock, to which a trace's time is converted (default: as recorded).",
)
MOVED_SUITE = flag("--suite", value="SUITE", help="Where the suite is, if it has moved.")
RUN = argument("RUN", help="A run's id, its directory or its results.json, or latest for the newest run.")
# In a field of its own, since for these verbs `latest` may be a whole leaderboard.
WATCHED = argument(
    "RUN", field="watched", help="A run, a probe or a leaderboard, by id or directory, or latest."
)
RUN_DIR = flag("--run-dir", value="PATH", help="A run's directory, in place of RUN.")


def named_run(run: str | None, run_dir: str | None) -> tuple[str, str | None]:
    """The one reference to a run that was given, and the flag that it came from."""
    if run is not None and run_dir is None:
        return run, None
    if run_dir is not None and run is None:
        return run_dir, RUN_DIR.label
    raise bad_value(
        "RUN", "name exactly one run, by RUN or by --run-dir.", "`evalctl jobs list` shows their ids."
    )
