"""Spends 60% of its time in Python, 30% in a key function that `sorted` calls, and 10% in zlib.

Its rounds are short, so that any few seconds of it have those shares. See burn.py for its
arguments and its output.
"""
import zlib

from burn import spin, start, tell, thread_ms

ROUND_MS = 200


def sixty():
    spin(ROUND_MS * 0.6)


def key(ms):
    spin(ms)


def thirty():
    sorted([ROUND_MS * 0.3], key=key)


def ten(stream, data):
    end = thread_ms() + ROUND_MS * 0.1
    while thread_ms() < end:
        tell(), stream.compress(data), stream.flush(zlib.Z_FULL_FLUSH)


def main(ms):
    data = bytes(n ** 3 % 1021 % 256 for n in range(2048))  # a guest may have no entropy yet
    stream = zlib.compressobj()  # under emulation, making one would outlast `ten`'s share
    for _ in range(int(ms / ROUND_MS)):
        sixty()
        thirty()
        ten(stream, data)


main(start())
