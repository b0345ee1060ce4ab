from tests.support.cli import ACK
from tests.support.fake_models.answers import Fail, Say
from tests.support.fake_models.server import serving
from tests.support.judged_shop import GATE, POLITE, edit_criteria, fair, run_judged


def a_gate_that_waits_for_its_verdicts(cli, monkeypatch):
    with serving(monkeypatch) as fake:
        monkeypatch.delenv("OPENAI_BASE_URL")
        fake.judge = [Say("")]
        judge = ("--judge", "openai:local", "--openai-base-url", f"{fake.url}/v1")
        run_judged(cli, *judge, "--fail-on-fail", criteria=[GATE])
        cli("judge", "r")
        cli("judge", "r", ACK)
        listing, fake.listing = fake.listing, Fail(401)
        cli("judge", "r", ACK)
        fake.listing, fake.judge = listing, fair
        cli("judge", "r", ACK)
        cli("judge", "r", "--dry-run")
        cli("judge", "absent")
        edit_criteria(cli, POLITE)
        suite = cli.cwd / "evals/suites/shop/domain.yaml"
        suite.write_text(suite.read_text().replace("policy: Look", "policy: Do look"))
        cli("judge", "r", ACK)


def labels_and_a_sample_that_would_replace_them(cli, monkeypatch):
    with serving(monkeypatch):
        run_judged(cli, "--judge", "claude")
    cli.write("r-labels.csv", "case,label\ncancel-a,pass\ncancel-b,\n")
    cli("calibrate", "r", "--labels", "r-labels.csv")
    cli("calibrate", "r", "--sample", "3")
    cli("calibrate", "r")
    (cli.cwd / "evals/runs/r/manifest.json").unlink()
    cli("calibrate", "r", "--sample", "3")
