import pytest

from evalctl.contract.commands import without_json_flag


@pytest.mark.parametrize(
    ("offered", "shown"),
    [
        ("evalctl report r --format json", "evalctl report r"),
        ("evalctl show --trial 0 --json -- r '-a b'", "evalctl show --trial 0 -- r '-a b'"),
        ("evalctl run s --runner-argv 'x --json -- y' --json", "evalctl run s --runner-argv 'x --json -- y'"),
    ],
)
def test_a_person_is_offered_the_command_without_its_request_for_json(offered, shown):
    assert without_json_flag(offered) == shown
