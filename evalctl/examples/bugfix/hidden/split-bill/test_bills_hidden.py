import unittest

from bills import split


class BillsHiddenTest(unittest.TestCase):
    def test_spare_cents_are_spread(self):
        self.assertEqual(split(1003, 5), [201, 201, 201, 200, 200])

    def test_fewer_cents_than_people(self):
        self.assertEqual(split(2, 4), [1, 1, 0, 0])

    def test_an_even_bill(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_nobody_cannot_pay(self):
        with self.assertRaises(ValueError):
            split(100, 0)
