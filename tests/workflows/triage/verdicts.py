"""Plants a fault in the shop domain, and reads what triage makes of it."""

from tests.support.shop import SHOP, good_agent, set_up_shop

REFERENCE_A = "    reference: [{tool: get_order, args: {id: A1}}, {tool: cancel_order, args: {id: A1}}]\n"


def edited(*changes, domain=SHOP):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in domain
        domain = domain.replace(old, new, 1)
    return domain


def triaged(cli, agent=None, *flags, domain=SHOP, tasks="cancel-a"):
    selection = ("--tasks", tasks) if tasks else ()
    assert cli(*set_up_shop(cli, agent, domain), "--run-id", "r", "--jobs", 1, *selection, *flags).data
    return groups(cli)


def triaged_in_a_wired_run(cli, before, *flags, domain=SHOP):
    """`before` runs in cancel-a alone. The task beside it passes with a call, which clears the wiring."""
    agent = good_agent(f"if 'C3' not in message: {before}")
    return triaged(cli, agent, *flags, domain=domain, tasks="cancel-a,shipped")


def groups(cli):
    return cli("triage", "r").data["groups"]


def ids(found):
    return [group["id"] for group in found]
