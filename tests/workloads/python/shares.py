"""Spends 60, 30 and 10% of its time in three functions, in ten rounds."""
from burn import spin, start


def sixty(ms):
    spin(ms * 0.6)


def thirty(ms):
    spin(ms * 0.3)


def ten(ms):
    spin(ms * 0.1)


def main(ms):
    for _ in range(10):
        sixty(ms / 10)
        thirty(ms / 10)
        ten(ms / 10)


main(start())
