"""What a script reads from upstream's `capabilities` is in ours too."""

import json
import subprocess

import pytest

from tests.support.workspace import UPSTREAM


@pytest.mark.upstream
def test_upstreams_features_variables_and_codes_are_declared_alike(cli):
    theirs = json.loads(subprocess.check_output([UPSTREAM, "capabilities", "--json"]))["data"]
    ours = cli("capabilities").data
    for key in ("features", "env_vars", "global_flags", "exit_codes", "integrations"):
        assert set(theirs[key]) <= set(ours[key])
    del theirs["error_codes"]["W_TEXT_DIFF_APPROXIMATED"]  # Neither tool ever gives it.
    for code, info in theirs["error_codes"].items():
        facts = info.keys() - {"where"}
        assert {key: ours["error_codes"][code][key] for key in facts} == {key: info[key] for key in facts}
    for verb, info in theirs["verbs"].items():
        args = info.get("args", [])
        assert ours["verbs"][verb]["args"][: len(args)] == args, verb
        for key in ("exit_codes", "flags"):
            assert set(info.get(key, ())) <= set(ours["verbs"][verb][key]), verb
