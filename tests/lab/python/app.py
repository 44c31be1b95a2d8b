"""Spends 60% of its time in Python, 30% in a key function that `sorted` calls, and 10% in zlib.

Its rounds are short, so that any few seconds of it have those shares. See burn.py for its
arguments and its output.
"""
import time
import zlib

from burn import spin, start, tell

ROUND_MS = 200


def sixty():
    spin(ROUND_MS * 0.6)


def key(ms):
    spin(ms)


def thirty():
    sorted([ROUND_MS * 0.3], key=key)


def ten(stream, data, is_told):
    """Its loop calls no Python, so that approximate frames have one right answer too."""
    end = time.thread_time() + ROUND_MS * 0.1 / 1000
    while time.thread_time() < end:
        stream.compress(data), stream.flush(zlib.Z_FULL_FLUSH), is_told or tell()


def main(ms):
    data = bytes(n ** 3 % 1021 % 256 for n in range(2048))  # a guest may have no entropy yet
    stream = zlib.compressobj()  # under emulation, making one would outlast `ten`'s share
    for number in range(int(ms / ROUND_MS)):
        sixty()
        thirty()
        ten(stream, data, number > 0)


main(start())
