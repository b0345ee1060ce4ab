"""`files_forbidden` either catches a change or warns that it cannot."""

import pytest

from tests.support.workspace import case, play, statuses, write_suite

FILES = {"fixture/keep/a.txt": "a"}


def test_a_name_that_is_not_utf8_is_still_a_forbidden_change(cli):
    odd = r"$(printf '\377')"
    cases = (
        case(f"touch {at}/{odd}", id, files_forbidden=["keep/*"]) for id, at in [("in", "keep"), ("out", ".")]
    )
    play(cli, *cases, files=FILES)
    assert statuses(cli) == {"in": "fail", "out": "pass"}


@pytest.mark.parametrize(("glob", "lacking"), [("keep", "keep/*"), ("**/*.sh", "*.sh")])
def test_a_glob_that_forbids_less_than_it_seems_to_is_a_warning_until_mended(cli, glob, lacking):
    write_suite(cli, case(files_forbidden=[glob]), files=FILES)
    (warning,) = cli("validate", "s").envelope["warnings"]
    assert f'Add "{lacking}".' in warning["message"]
    write_suite(cli, case(files_forbidden=[glob, lacking]), files=FILES)
    assert cli("validate", "s").warnings == []
