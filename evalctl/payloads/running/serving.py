"""The data of `serve`."""

from evalctl.suites.served import ServedUrls


class ServeData(ServedUrls, frozen=True, kw_only=True):
    """The answer of `serve`, once it is ready. `session` is the one that `url` leads to, with `--task`."""

    run_id: str
    run_dir: str
    suite: str
    pid: int
