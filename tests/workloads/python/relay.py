"""Resumes generators so often that their frames change while they are read from outside."""
from burn import start, thread_ms


def first():
    yield from range(5000)


def second():
    yield from first()


def third():
    yield from second()


def main(ms):
    end = thread_ms() + ms
    while thread_ms() < end:
        sum(third())


main(start())
