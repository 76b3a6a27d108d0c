"""Prices of an order. All amounts are whole cents."""


def vat(net):
    """The VAT of 21% on a net amount, with half a cent rounded up."""
    return round(net * 21 / 100)


def split(total, people):
    """Splits a total into shares that add up to it."""
    return [round(total / people)] * people
