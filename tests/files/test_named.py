import pytest

from tests.support.shop import set_up_shop


@pytest.mark.parametrize(
    "words", ["plan shop --prices", "leaderboard shop --models", "init --openapi", "init --sop"]
)
def test_a_flag_that_takes_a_file_tells_a_directory_from_nothing(cli, words):
    set_up_shop(cli)
    flag = words.split()[-1]
    assert [cli(*words.split(), path).error["message"] for path in ("evals", "gone")] == [
        f"{flag}: evals is a directory.",
        f"{flag}: there is no file at gone.",
    ]
