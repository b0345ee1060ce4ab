import socket

from tests.serving.sessions.driver import CANCEL, Driver, write_shop


def serving_sessions(cli, monkeypatch):
    write_shop(cli)
    driver = Driver(cli)
    driver.hold(None, made=[CANCEL])
    cli("serve", "shop", "--run-id", "r")
    driver.stop()
    cli("serve", "shop", "--task", "absent")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli("serve", "shop", "--port", taken.getsockname()[1])
    write_shop(cli, name="another")
    cli("serve", "shop", "--run-id", "r")
    cli.write("evals/suites/shop/checks.py", "def check(trial): ...\n")
    write_shop(cli, {"id": "code", "description": "In Python.", "python": "checks.py:check"})
    cli("serve", "shop")
