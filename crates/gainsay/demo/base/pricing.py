"""Prices of an order. All amounts are whole cents."""


def vat(net):
    """The VAT of 21% on a net amount, with half a cent rounded up."""
    return (net * 21 + 50) // 100


def split(total, people):
    """Splits a total into shares that add up to it."""
    share, rest = divmod(total, people)
    return [share + (person < rest) for person in range(people)]
