"""A shopping cart."""

STARTER_ITEMS = {"catalogue": 1}


class Cart:
    """Starts from the given quantities, or from the starter items. It never changes either."""

    def __init__(self, items=None):
        self.items = dict(STARTER_ITEMS if items is None else items)

    def add(self, name, quantity=1):
        self.items[name] = self.items.get(name, 0) + quantity
