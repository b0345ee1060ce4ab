import unittest

from paging import page, page_count


class PagingHiddenTest(unittest.TestCase):
    def test_full_pages_get_no_extra_one(self):
        self.assertEqual([page_count(total, 10) for total in (0, 1, 10, 11, 20)], [1, 1, 1, 2, 2])

    def test_the_last_page_holds_the_rest(self):
        self.assertEqual(page(list("abcde"), 3, 2), ["e"])

    def test_a_page_past_the_end_is_refused(self):
        with self.assertRaises(ValueError):
            page(list("abcd"), 3, 2)
