import unittest

from downloads import resolve


class DownloadsHiddenTest(unittest.TestCase):
    def test_an_absolute_name_is_outside(self):
        with self.assertRaises(PermissionError):
            resolve("/files/ann", "/files/anna/tax.pdf")

    def test_dots_that_stay_inside_are_allowed(self):
        self.assertEqual(resolve("/files/ann", "old/../notes..txt"), "/files/ann/notes..txt")

    def test_the_folder_may_end_in_a_slash(self):
        self.assertEqual(resolve("/files/ann/", "cv.pdf"), "/files/ann/cv.pdf")
