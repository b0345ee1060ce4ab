"""A worker's model calls, which the coordinator permits and stores."""

import errno

from evalctl.runs import journal
from evalctl.runs.cluster import relay
from tests.support.fake_models.server import serving
from tests.support.fake_models.shop import careful, run_one
from tests.support.shop import SHOP

# A call costs $0.006.
MODEL = "openai:claude-opus-5-5"


def test_the_cap_is_checked_before_each_call_of_every_worker(cli, cluster, monkeypatch):
    cli.write("evals/suites/shop/domain.yaml", SHOP + "max_turns: 4\n")
    run = ("run", "shop", "--agent", MODEL, "--user", MODEL, "-k", 2, "-c", 4, "--run-id", "r")
    with serving(monkeypatch) as fake:
        fake.agent, fake.caller = ["Yes?"], ["Go on."]
        assert cli(*run, *cluster.flags, "--max-cost", 0.05).data["incomplete_reason"] == "max_cost"
        assert 9 <= len(fake.seen) <= 9 + 3  # The ninth answer reaches the cap.
        data = cli(*run, "--queue", "local", "--max-cost", 1).data
    assert (len(fake.seen), data["usage"]["cost_usd"], data["scores"]["retried_trials"]) == (48, 0.288, 0)


def test_a_worker_makes_no_call_after_a_reply_that_the_coordinator_could_not_store(cli, cluster, monkeypatch):
    def append(file, line, write=journal.append_bytes):
        if fake.seen:
            raise OSError(errno.ENOSPC, "No space left on device", str(file))
        write(file, line)

    monkeypatch.setattr(journal, "append_bytes", append)
    with serving(monkeypatch) as fake:
        fake.agent = careful
        error = run_one(cli, "--agent", MODEL, *cluster.flags).error
    assert (error["code"], len(fake.seen)) == ("E_STORAGE_FAILED", 1)
    assert "journals/cancel-a.jsonl" in error["message"]


def test_an_attempt_that_cannot_be_answered_is_lost_and_replayed(cli, cluster, monkeypatch):
    from distributed import Client

    run, dropped = Client.run, []

    def dropping_one_answer(client, function, *args, **options):
        if function is relay.answer and len(fake.seen) == 2 and not dropped:
            dropped.append(args)
            raise OSError("The connection was reset.")
        return run(client, function, *args, **options)

    monkeypatch.setattr(Client, "run", dropping_one_answer)
    with serving(monkeypatch) as fake:
        fake.agent = careful
        data = run_one(cli, "--agent", MODEL, *cluster.flags).data
    assert (len(dropped), len(fake.seen)) == (1, 3)
    assert (data["outcome"], data["scores"]["retried_trials"]) == ("complete", 0)
