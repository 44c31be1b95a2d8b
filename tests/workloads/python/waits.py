"""Ten times over: runs for a tenth of the time, sleeps as long in `nap`, and waits as long in
`receive`, for a thread that wakes it from `send`."""
import os
import threading
import time

from burn import spin, start, tell


def work(ms):
    spin(ms)


def nap(ms):
    tell(), time.sleep(ms / 1000)


def receive(pipe):
    tell(), os.read(pipe, 1)


def send(pipe):
    tell(), os.write(pipe, b"x")


def answer(requests, replies, ms):
    for _ in range(10):
        os.read(requests, 1)
        time.sleep(ms / 1000)
        send(replies)


def main(ms):
    requests, replies = os.pipe(), os.pipe()
    thread = threading.Thread(target=answer, args=(requests[0], replies[1], ms / 10))
    thread.start()
    for _ in range(10):
        work(ms / 10)
        nap(ms / 10)
        os.write(requests[1], b"x")
        receive(replies[0])
    thread.join()


main(start())
