import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["authoring.md", "integrations.md"])
def test_the_commands_of_a_page_succeed_in_order(cli, page):
    script = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL))
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert (done.returncode, '"report_hash"' in done.stdout) == (0, True), done.stderr
