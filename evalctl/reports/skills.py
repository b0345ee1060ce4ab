"""The answer of `robot-docs install`, in a terminal."""

from evalctl.payloads.skills import InstallData
from evalctl.reports.screen import DOUBT, GOOD, QUIET, Screen, mark

_STYLES = {"kept": DOUBT, "unchanged": QUIET}


def show_install(screen: Screen, data: InstallData) -> None:
    if kept := sum(file.action == "kept" for file in data.files):
        screen.line(
            mark(None), f" {data.install_dir} has the skills of evalctl {data.version}, but for {kept} kept."
        )
    else:
        screen.line(
            mark(True), f" {data.install_dir} has the skills and the triager of evalctl {data.version}."
        )
    screen.table(((file.action, _STYLES.get(file.action, GOOD)), file.path) for file in data.files)
