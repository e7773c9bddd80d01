"""Loads two plugins, which share a vector. Then it forks, and closes them.

usage: from_python.py <first plugin> <second plugin> <back end>
"""

import _ctypes
import ctypes
import os
import sys
import time


def main() -> None:
    first, second = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(sys.argv[2])
    first.makeOnes.restype = ctypes.c_void_p
    first.useBackend(sys.argv[3].encode())
    values = ctypes.c_void_p(first.makeOnes(1_000_000))
    first.doubleEach(values)
    second.doubleEach(values)
    print(first.sumOf(values), "after", second.countLaunches(), "launches", flush=True)

    second.doubleEach(values)
    if os.fork() == 0:
        second.useBackend(b"auto")
        print(first.sumOf(values), "in the child", flush=True)
        os._exit(0)
    os.wait()

    first.doubleEach(values)
    for plugin in (first, second):
        _ctypes.dlclose(plugin._handle)
    time.sleep(0.1)  # OpenMP's idle threads still run.


main()
