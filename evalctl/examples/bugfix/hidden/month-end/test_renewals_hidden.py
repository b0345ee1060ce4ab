import unittest
from datetime import date

from renewals import add_months


class RenewalsHiddenTest(unittest.TestCase):
    def test_a_leap_year(self):
        self.assertEqual(add_months(date(2024, 1, 31), 1), date(2024, 2, 29))

    def test_a_renewal_in_december(self):
        self.assertEqual(add_months(date(2023, 11, 15), 1), date(2023, 12, 15))

    def test_a_renewal_in_a_later_year(self):
        self.assertEqual(add_months(date(2023, 12, 31), 16), date(2025, 4, 30))
