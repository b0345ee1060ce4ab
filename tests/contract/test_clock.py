"""How a recorded time is written."""

from datetime import datetime, timedelta, timezone

from evalctl.contract.clock import iso


def test_a_time_from_a_frozen_clock_is_written_like_any_other():
    class Frozen(datetime):
        """freezegun puts such a class in place of `datetime`."""

    assert iso(Frozen(2026, 3, 1, 2, tzinfo=timezone(timedelta(hours=2)))) == "2026-03-01T00:00:00Z"
