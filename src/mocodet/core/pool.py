"""Working on a stream of any length with several cores."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mocodet.core.heap import keep_freed_memory

AHEAD = 2  # items taken for each worker, so that it need not wait for the next

_work: Callable[[Any], Any]  # in a worker process


def in_order[T, R](
    work: Callable[[T], R], items: Iterable[T], workers: int, processes: bool
) -> Generator[tuple[T, R]]:
    """Each item with its result. Items are taken only as results are used, which `joblib.Parallel` cannot do.

    Args:
        work: It is sent to each process once.
        items: They may be endless. They are taken in the caller's thread.
        workers: One works in the caller's thread, and takes no item ahead.
        processes: Whether more workers are processes, or threads.

    Example:
        for path, pixels in in_order(load_image, paths, workers=4, processes=False):
            print(path, pixels.shape)
    """
    if workers == 1:
        yield from ((item, work(item)) for item in items)
        return
    pending: deque[tuple[T, Future]] = deque()
    with _processes(work, workers) if processes else ThreadPoolExecutor(workers) as pool:
        try:
            for item in items:
                pending.append((item, pool.submit(_call if processes else work, item)))
                if len(pending) == AHEAD * workers:
                    yield _first(pending)
            while pending:
                yield _first(pending)
        finally:
            for _, future in pending:
                future.cancel()


def _first[T](pending: deque[tuple[T, Future]]) -> tuple[T, Any]:
    item, future = pending.popleft()
    return item, future.result()


@contextmanager
def _processes(work: Callable, workers: int) -> Iterator[Executor]:
    """Unlike the standard library's, loky's processes do not run the user's script again."""
    from joblib.externals.loky import ProcessPoolExecutor

    with TemporaryDirectory(prefix="mocodet-") as folder:
        # Given through their pipes, a large `work` would make the processes start one after the other.
        (file := Path(folder, "work.pickle")).write_bytes(pickle.dumps(work))
        with ProcessPoolExecutor(workers, initializer=_start, initargs=(file,)) as pool:
            yield pool


def _start(file: Path) -> None:
    global _work
    _work = pickle.loads(file.read_bytes())
    keep_freed_memory()


def _call(item: Any) -> Any:
    return _work(item)
