from tests.support.shop import good_agent, set_up_shop


def a_dask_cluster_that_does_not_work(cli, monkeypatch):
    run = (
        *set_up_shop(cli, good_agent("os.kill(os.getpid(), 9)")),
        "--tasks",
        "shipped",
        "--queue",
        "dask",
        "--jobs",
        1,
    )
    monkeypatch.setattr("evalctl.runs.cluster.executor.MAX_LOSSES", 1)
    cli(*run)
    monkeypatch.setattr("evalctl.runs.cluster.connection.TOOL_VERSION", "0.0.1")
    cli(*run)
    monkeypatch.setattr("evalctl.workflows.dask_queue.find_spec", lambda name: None)
    cli(*run)
