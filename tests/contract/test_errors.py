"""An error survives the way from one process to another."""

import copy
import pickle

import pytest

from evalctl.contract.codes import Exit
from evalctl.contract.errors import Interrupted, Problem, invalid
from evalctl.files.regexes import TooSlow


def unpickled(error):
    return pickle.loads(pickle.dumps(error))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, unpickled])
def test_a_copy_of_an_error_has_all_that_the_error_had(duplicate):
    errors = (
        invalid([Problem("tasks.yaml", 4, "tasks[0]", "Wrong.")]),
        TooSlow("The pattern"),
        Interrupted(Exit(130)),
    )
    errors[0].amend(message="Amended.", resume_command="evalctl run --resume r").add_note("A note.")
    for error in errors:
        twin = duplicate(error)
        assert twin is not error
        assert (type(twin), str(twin), twin.args, vars(twin)) == (
            type(error),
            str(error),
            error.args,
            vars(error),
        )
