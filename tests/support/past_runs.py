"""A project with a history."""

from tests.support.shop import SHOP, good_agent, rash_agent, set_up_shop

# Each turn costs 1,000 tokens at $1 a million, and 100 at $5.
_PAYS = 'self.session.record_usage("claude-haiku-4-5", 1000, 100)'
_MOODY = f'{_PAYS}\n        if "B2" in message and os.path.exists("moody"): return "No."'


def shop_with_a_past(cli, domain=SHOP):
    """`cancel-b` is flaky between r1 and r2. The agent of r4 breaks `shipped`, and r5 has an edited case."""

    def run(id, agent, *flags, domain=domain):
        cli(*set_up_shop(cli, agent, domain), "--run-id", id, "--no-html", *flags)

    run("r1", good_agent(_MOODY))
    cli.write("moody", "")
    run("r2", good_agent(_MOODY))
    run("r3", good_agent(_MOODY), "--tag", "cancel")
    run("r4", rash_agent())
    edited = domain.replace("Cancel order A1.", "Cancel A1.")
    run("r5", rash_agent(), domain=edited)
    run("r6", rash_agent("if 'A1' in message: raise ValueError"), domain=edited)
