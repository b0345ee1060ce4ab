from evalctl.workflows.running import publish
from tests.support.shop import set_up_shop


def showing_a_trial(cli, monkeypatch):
    cli(*set_up_shop(cli), "--run-id", "r", "--no-html")
    cli("show", "r", "shipped")
    cli("show", "r", "shiped")
    cli("report", "r", "-o", "out")
    cli("report", "r", "-o", "too-long-a-name" * 20)


def a_page_that_cannot_be_opened_or_written(cli, monkeypatch):
    for name in ("BROWSER", "PATH", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.setenv(name, "")
    cli(*set_up_shop(cli), "--open")
    monkeypatch.setattr(publish, "report_html", lambda *_: 1 / 0)
    cli(*set_up_shop(cli))


def a_gate_given_to_report(cli, monkeypatch):
    cli("run", "examples/freight", "--agent", "noop", "--no-html")
    cli("report", "latest", "--brief", "--fail-on-fail")
