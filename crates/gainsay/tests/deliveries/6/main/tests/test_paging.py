import unittest

from paging import page_count


class PagingTest(unittest.TestCase):
    def test_few_items(self):
        self.assertEqual(page_count(3, 10), 1)
