"""Process-wide settings, for Unhaze's own processes and never for a user's program."""

import ctypes
import platform

import cv2

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
# Room for a few full-HD frames and their copies. A larger picture's memory still goes back at once.
PICTURE_BYTES = 2**25


def tune_for_pictures() -> None:
    # Pictures are spread over the cores already, so a pool for each operation only spins.
    cv2.setNumThreads(1)
    keep_freed_memory(PICTURE_BYTES)


def keep_freed_memory(largest: int) -> None:
    """By default glibc hands each large array back to the kernel, which must zero the next."""
    if platform.libc_ver()[0] == "glibc":
        options = {
            M_MMAP_THRESHOLD: largest,
            M_TRIM_THRESHOLD: min(8 * largest, 2**30),
            M_ARENA_MAX: 1,
        }
        for option, value in options.items():
            ctypes.CDLL(None).mallopt(option, value)
