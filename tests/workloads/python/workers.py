"""Spends a third of its time in each of three children: one from os.fork, one from os.fork in a
thread, and one of multiprocessing."""
import multiprocessing
import os
import threading
import warnings

from burn import spin, start


def forked(ms):
    spin(ms)


def forked_by_thread(ms):
    spin(ms)


def pooled(ms):
    spin(ms)


def in_child(work, ms):
    pid = os.fork()
    if pid == 0:
        work(ms)
        os._exit(0)
    os.waitpid(pid, 0)


def finish(worker):
    worker.start()
    worker.join()


def main(ms):
    warnings.simplefilter("ignore", DeprecationWarning)  # of a fork among threads
    in_child(forked, ms / 3)
    finish(threading.Thread(target=in_child, args=(forked_by_thread, ms / 3)))
    finish(multiprocessing.get_context("fork").Process(target=pooled, args=(ms / 3,)))


main(start())
