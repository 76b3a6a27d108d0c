import unittest

from durations import clock


class ClockTest(unittest.TestCase):
    def test_minutes_and_seconds(self):
        self.assertEqual(clock(135), "2:15")
