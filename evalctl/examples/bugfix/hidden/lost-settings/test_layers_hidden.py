import unittest

from settings import load


class LayersHiddenTest(unittest.TestCase):
    def test_any_depth_is_merged(self):
        self.assertEqual(
            load({"database": {"pool": {"size": 9}}})["database"]["pool"], {"size": 9, "wait": 30}
        )

    def test_one_load_does_not_leak_into_the_next(self):
        load({"database": {"port": 1}})
        self.assertEqual(load({})["database"]["port"], 5432)

    def test_a_plain_value_replaces_a_section(self):
        self.assertEqual(load({"database": None, "debug": True}), {"database": None, "debug": True})
