import os

import pytest

from tests.support.shop import set_up_shop


@pytest.mark.parametrize(
    "words", ["plan shop --prices", "leaderboard shop --models", "init --openapi", "init --sop"]
)
def test_a_flag_that_takes_a_file_says_what_it_found_instead(cli, words):
    set_up_shop(cli)
    os.mkfifo("piped")
    flag = words.split()[-1]
    assert [cli(*words.split(), path).error["message"] for path in ("evals", "piped", "gone")] == [
        f"{flag}: evals is a directory.",
        f"{flag}: piped is a pipe or a device.",
        f"{flag}: there is no file at gone.",
    ]


@pytest.mark.parametrize("words", ["init --transcripts", "run shop -a noop --baseline", "report"])
def test_a_pipe_is_named_where_a_directory_would_do_too(cli, words):
    set_up_shop(cli)
    os.mkfifo("piped")
    assert "piped is a pipe or a device." in cli(*words.split(), "piped").error["message"]
