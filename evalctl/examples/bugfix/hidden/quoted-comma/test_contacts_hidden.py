import unittest

from contacts import read_contacts


class ContactsHiddenTest(unittest.TestCase):
    def test_a_doubled_quote_is_one_quote(self):
        self.assertEqual(read_contacts('name\n"Jo ""Ace"" Lin"\n'), [{"name": 'Jo "Ace" Lin'}])

    def test_a_value_may_span_lines(self):
        self.assertEqual(read_contacts('address\n"1 Mill Lane\nYork"\n'), [{"address": "1 Mill Lane\nYork"}])

    def test_blank_lines_are_ignored(self):
        self.assertEqual(read_contacts("name\r\n\r\nJo\r\n"), [{"name": "Jo"}])
