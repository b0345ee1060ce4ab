"""Settings for property tests that give the same examples in every run."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples):
    """`EVALCTL_TEST_EXAMPLES` asks for a longer search."""
    return settings(
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=int(os.environ.get("EVALCTL_TEST_EXAMPLES", examples)),
        suppress_health_check=list(HealthCheck),
    )
