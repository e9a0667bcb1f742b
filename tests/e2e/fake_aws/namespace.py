"""A network namespace with no route out. A thread that enters it takes along the threads and processes it starts."""

import ctypes
import os
import subprocess
from contextlib import contextmanager

CLONE_NEWNET = 0x40000000
# From the range kept for documentation. Unlike 127.0.0.1, it means the same inside a sandbox.
HOST_ADDRESS = "192.0.2.1"

_libc = ctypes.CDLL(None, use_errno=True)


def _current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def _join(descriptor):
    if _libc.setns(descriptor, CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot enter a network namespace")


class Namespace:
    """Without the right to make one, `isolated` is false and entering does nothing."""

    def __init__(self):
        self._outer = _current()
        self.isolated = _libc.unshare(CLONE_NEWNET) == 0
        if self.isolated:
            self._inner = _current()
            steps = f"link set lo up\naddress add {HOST_ADDRESS}/32 dev lo\n"
            subprocess.run(["ip", "-batch", "-"], input=steps, text=True, check=True)
            _join(self._outer)

    @contextmanager
    def entered(self):
        if not self.isolated:
            yield
            return
        _join(self._inner)
        try:
            yield
        finally:
            _join(self._outer)

    @contextmanager
    def left(self):
        """For a step of a test that downloads something, and talks to no cloud."""
        _join(self._outer)
        try:
            yield
        finally:
            _join(self._inner)
