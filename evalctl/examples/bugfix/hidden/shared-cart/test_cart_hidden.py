import unittest

from cart import Cart


class CartHiddenTest(unittest.TestCase):
    def test_a_saved_list_is_left_alone(self):
        saved = {"tea": 2}
        cart = Cart(saved)
        cart.add("tea")
        self.assertEqual((cart.items, saved), ({"tea": 3}, {"tea": 2}))

    def test_an_empty_start_stays_empty(self):
        self.assertEqual(Cart({}).items, {})
