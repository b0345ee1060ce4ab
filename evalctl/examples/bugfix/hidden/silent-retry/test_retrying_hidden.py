import unittest
from unittest.mock import Mock

from retrying import retry


class RetryingHiddenTest(unittest.TestCase):
    def test_the_last_error_is_raised_with_no_sleep_after_it(self):
        call, slept = Mock(side_effect=[ConnectionError(name) for name in ("first", "second", "third")]), []
        with self.assertRaisesRegex(ConnectionError, "third"):
            retry(call, 3, slept.append)
        self.assertEqual(slept, [1, 2])

    def test_the_last_attempt_may_succeed(self):
        self.assertEqual(retry(Mock(side_effect=[ConnectionError(), "paid"]), 2, Mock()), "paid")

    def test_another_error_is_not_retried(self):
        with self.assertRaises(ValueError):
            retry(Mock(side_effect=[ValueError(), "paid"]), 2, Mock())
