from tests.support.cli import ACK
from tests.support.shop import SHOP, set_up_shop


def a_history_with_a_damaged_run(cli, monkeypatch):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    cli.write("evals/runs/r/results.json", "{")
    cli("history", "shop")
    cli("history", "shoq")


def a_sign_off_whose_audit_cannot_import_the_suites_code(cli, monkeypatch):
    cli.write("evals/suites/shop/checks.py", "open('needed')\ndef fine(trial):\n    return True\n")
    domain = SHOP.replace("tasks:\n", "  - {id: own, description: Own., python: 'checks.py:fine'}\ntasks:\n")
    needed = cli.write("needed", "")
    cli(*set_up_shop(cli, domain=domain), "--run-id", "r", "--no-html", ACK)
    needed.unlink()
    reply = cli("report", "r", "--audience", "customer", ACK)
    assert (reply.data["no_audit"], reply.warnings) == ("failed", ["W_AUDIT_FAILED"])
