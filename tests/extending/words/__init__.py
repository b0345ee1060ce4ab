"""A toy kind of suite: each case is a word, and the right answer is its length.

The tests copy this folder into the package, so its modules import each other relatively.
"""
