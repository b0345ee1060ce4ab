"""Ways to read a sign-off in a test."""


def sign_off(cli, *flags, run="r"):
    """With no audit."""
    return cli("report", run, "--audience", "customer", "--no-audit", *flags)


def counts(data):
    return {r["id"]: (r["status"], r["tested"], r["broken"], r["watched"]) for r in data["rules"]}


def gaps(data):
    return {gap["kind"]: gap["items"] for gap in data["not_covered"]}
