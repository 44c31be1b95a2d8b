"""Two threads, `left` and `right`, spend half of the time each, and so take the GIL in turns."""
import threading

from burn import spin, start


def name_thread(name):
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(name)


def left(ms, barrier):
    name_thread("left")
    barrier.wait()
    spin(ms)


def right(ms, barrier):
    name_thread("right")
    barrier.wait()
    spin(ms)


def main(ms):
    barrier = threading.Barrier(2)
    threads = [threading.Thread(target=work, args=(ms / 2, barrier)) for work in (left, right)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


main(start())
