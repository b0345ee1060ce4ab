from tests.drafting.drafter.fixtures import fake  # noqa: F401
