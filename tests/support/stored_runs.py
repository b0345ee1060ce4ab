"""Runs for the tests of reports to read."""

import json
import shlex

from tests.support import workspace
from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop

MARKUP = '</script></pre></details><img src=x onerror=alert(1)><b>b</b> &amp; "q" ]]> |p| [bold]x[/bold]'
HOSTILE = f"{MARKUP} \x1b[31m\x07\x00 \u202e \uffff"
SHOWN = f"{MARKUP} \\x1b[31m\\x07\\x00 \\u202e \\uffff"
ODD_ID = 'it\'s "odd" <i>$(id)</i> & | [red]'

CRITICAL_SHOP = SHOP.replace("id: shipped", "id: shipped\n    critical: true\n    description: Too late.")


def flaky_shop(cli, *flags):
    """Run `r`, at k = 4 against the baseline `main`. Its agent cancels unasked in trials 1 and 3."""
    cli(*set_up_shop(cli, good_agent(), CRITICAL_SHOP), "--run-id", "main", "--no-html")
    rash = 'if "#1" in self.session.id or "#3" in self.session.id: return self.rash(order)'
    agent = good_agent(rash) + (
        "\n    def rash(self, order):\n"
        '        self.session.record_usage("claude-haiku-4-5", 1000, 100)\n'
        '        self.session.call("cancel_order", order)\n'
        '        return "Done."\n'
    )
    return cli(
        *set_up_shop(cli, agent, CRITICAL_SHOP), "-k", 4, "--run-id", "r", "--baseline", "main", *flags
    )


def mixed_up_shop(cli, *flags, baseline="main"):
    """Run `r`, whose agent looks the right order up and then cancels B2, so that `cancel-a` alone breaks.

    The run `main` is made first, unless there is one.
    """
    if not (cli.cwd / "evals/runs").exists():
        cli(*set_up_shop(cli), "--run-id", "main", "--no-html")
    agent = good_agent().replace('"cancel_order", order', '"cancel_order", {"id": "B2"}')
    return cli(*set_up_shop(cli, agent), "--run-id", "r", "--baseline", baseline, *flags)


def hostile_shop(cli):
    """Run `r`. Hostile text is in the suite's name, a tag, a description, a reply, a call and an error."""
    quoted = json.dumps(HOSTILE)
    domain = (
        SHOP.replace("name: shop", f"name: {quoted}")
        .replace("[refusal]", f"[{quoted}]")
        .replace("id: shipped", f"id: {json.dumps(ODD_ID)}\n    critical: true\n    description: {quoted}")
        .replace("Only an open order may be cancelled.", quoted)
        .replace("Try to cancel order C3.", quoted)
    )
    said = HOSTILE + " \ud800"
    before = f"self.session.call({HOSTILE!r}, {{{HOSTILE!r}: 1}})\n        "
    before += f"if 'B2' in message: raise ValueError({said!r})"
    agent = rash_agent(before).replace('"It is cancelled."', ascii(said))
    return cli(*set_up_shop(cli, agent, domain), "--run-id", "r")


def patched_workspace(cli, id="w", text="two"):
    """Case `a` fails, with a patch that swaps the line `-- one` for `text`. Case `b` passes."""
    cli.write("new.txt", f"top\n{text}\n")
    swap = f"cp {shlex.quote(str(cli.cwd / 'new.txt'))} notes.txt; echo did it in $PWD; echo careful >&2"
    cases = (
        workspace.case(swap, text_contains=["done"]),
        workspace.case("echo done", "b", text_contains=["done"]),
    )
    workspace.write_suite(cli, *cases, files={"fixture/notes.txt": "top\n-- one\n"})
    return workspace.run(cli, id=id)
