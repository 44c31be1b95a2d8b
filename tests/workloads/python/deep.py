"""Spends its time under $DEPTH calls of one function, or 100."""
import os
import sys

from burn import spin, start


def descend(depth, ms):
    if depth > 1:
        descend(depth - 1, ms)
    else:
        spin(ms)


depth = int(os.environ.get("DEPTH", 100))
sys.setrecursionlimit(depth + 100)
descend(depth, start())
