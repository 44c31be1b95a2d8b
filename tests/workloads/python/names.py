"""Spends a third of its time under each of three names, whose characters CPython keeps in one, two
and four bytes."""
from burn import spin, start


def größe(ms):
    spin(ms)


def 計算(ms):
    spin(ms)


def 𠮷田(ms):
    spin(ms)


def main(ms):
    größe(ms / 3)
    計算(ms / 3)
    𠮷田(ms / 3)


main(start())
