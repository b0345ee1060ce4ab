import io


def additions(cli, monkeypatch):
    for runner in ("true", "false"):
        cli("suite", "add", "s", "--runner-argv", runner)
    for task in ("one", "another"):
        cli("case", "add", "s", "--id", "a", "--task", task, "--workspace", "fixtures")
    for flag in ("--required", "--advisory"):
        cli("scorer", "add", "s", "--name", "exact", flag)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"not JSON")))
    cli("case", "add", "s", "--stdin")
    for noun in ("suite", "case", "scorer"):
        cli(noun, "add")


def initialising(cli, monkeypatch):
    blocker = cli.write("evals", "")
    cli("init", "--force")
    cli("suite", "add", "s", "--runner-argv", "true")
    blocker.unlink()
    for flags in ([], [], ["--example", "bogus"]):
        cli("init", *flags)
