"""Keeping freed memory in the process."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # see mallopt(3)


def keep_freed_memory() -> None:
    """A scan frees tens of megabytes after each class, and needs them again for the next.

    By default glibc may hand them back to the kernel each time, and faulting them in is a fifth of the scan.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it allows
        mallopt(M_TRIM_THRESHOLD, 2**30)
