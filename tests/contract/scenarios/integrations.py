from tests.workspace.integrations.fakes import BLOCKED, hide, install, install_inferctl, says, write_suite


def a_queue_that_does_not_work(cli, monkeypatch):
    run = (*write_suite(cli, {"a": "true"}), "--queue", "spoolctl")
    for verbs in ({"capabilities": says({})}, {"list": "exit 4"}):
        install(cli, monkeypatch, "spoolctl", **verbs)
        cli(*run)
    hide(monkeypatch, "spoolctl")
    cli(*run)


def an_inferctl_that_does_not_work(cli, monkeypatch):
    run = (*write_suite(cli, {"a": "true"}), "--inferctl-task", "code")
    hide(monkeypatch, "inferctl")
    cli(*run)
    for verbs in ({"preflight": says(BLOCKED)}, {"preflight": says("")}, {"capabilities": says("")}):
        install_inferctl(cli, monkeypatch, **verbs)
        cli(*run)
    cli("doctor", "--component", "inferctl")
    cli.write("bin/inferctl", "#!/no/such/interpreter\n")
    cli("doctor", "--component", "inferctl")
