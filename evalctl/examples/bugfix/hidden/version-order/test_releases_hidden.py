import unittest

from releases import newest


class ReleasesHiddenTest(unittest.TestCase):
    def test_every_part_is_a_number(self):
        self.assertEqual(newest(["9.20.30", "10.0.9", "10.0.10", "2.100.0"]), "10.0.10")

    def test_a_prerelease_is_passed_over(self):
        self.assertEqual(newest(["3.0.0-rc1", "2.4.1"]), "2.4.1")

    def test_there_may_be_nothing_to_offer(self):
        self.assertIsNone(newest(["1.0.0-beta"]))
