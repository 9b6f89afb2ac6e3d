"""What this process may use of its machine."""

import psutil


def free_memory() -> int:
    """In bytes."""
    return int(psutil.virtual_memory().available)
