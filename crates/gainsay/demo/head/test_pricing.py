import unittest

from pricing import split, vat


class Pricing(unittest.TestCase):
    def test_vat(self):
        self.assertEqual([vat(net) for net in (100, 150, 250, 999)], [21, 32, 52, 210])

    def test_split(self):
        self.assertEqual(split(900, 3), [300, 300, 300])
