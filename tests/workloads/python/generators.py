"""Spends half of its time in a generator behind `yield from`, and half after a `throw` into it."""
from burn import spin, start


def resumed(ms):
    spin(ms)


def thrown(ms):
    spin(ms)


def inner(ms):
    while True:
        resumed(ms)
        try:
            yield
        except KeyError:
            thrown(ms)
            yield


def outer(ms):
    yield from inner(ms)


def main(ms):
    generator = outer(ms / 20)
    for _ in range(10):
        next(generator)
        generator.throw(KeyError())


main(start())
