import unittest

from cache import Cache


class CacheHiddenTest(unittest.TestCase):
    def test_writing_keeps_an_entry(self):
        cache = Cache(2)
        for key, value in [("a", 1), ("b", 2), ("a", 9), ("c", 3)]:
            cache.put(key, value)
        self.assertEqual([cache.get(key) for key in "abc"], [9, None, 3])

    def test_a_miss_takes_no_room(self):
        cache = Cache(1)
        cache.put("a", 1)
        self.assertEqual([cache.get("b"), cache.get("a")], [None, 1])
