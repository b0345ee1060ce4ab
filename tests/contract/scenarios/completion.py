def a_script_and_a_shell_that_has_none(cli, monkeypatch):
    cli("completion", "bash", "--json")
    cli("completion", "csh")
