"""Spends half of its time in a key function that `sorted` calls, and half in zlib's `deflate`."""
import os
import zlib

from burn import spin, start, tell, thread_ms


def key(ms):
    spin(ms)
    return ms


def order(ms):
    return sorted([ms / 10] * 10, key=key)


def squeeze(ms):
    end = thread_ms() + ms
    data = os.urandom(1 << 16)
    stream = zlib.compressobj()  # made once, as making one is no time in `deflate`
    while thread_ms() < end:
        tell(), stream.compress(data)


def main(ms):
    order(ms / 2)
    squeeze(ms / 2)


main(start())
