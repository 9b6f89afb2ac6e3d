from concurrent.futures import ThreadPoolExecutor
from threading import Event

import lightgbm  # noqa: F401  (loads OpenMP)
import scipy.linalg  # noqa: F401  (loads its BLAS)
from threadpoolctl import ThreadpoolController, threadpool_limits

from mocodet.core import threads
from mocodet.core.threads import one_thread


def limits(api):
    return {library["num_threads"] for library in ThreadpoolController().select(user_api=api).info()}


def test_overlapping_threads_stay_limited_and_leave_no_limit():
    """The first to start is the first to finish, so the second finds a limit that it must not restore."""
    threads._libraries.cache_clear()  # an earlier test may have listed them before OpenMP was loaded
    first_in, second_in, first_out = Event(), Event(), Event()

    def first():
        before = limits("openmp")
        with one_thread():
            first_in.set()
            second_in.wait()
        first_out.set()
        return limits("openmp") == before

    def second():
        first_in.wait()
        with one_thread():
            second_in.set()
            first_out.wait()
            return limits("blas") | limits("openmp")

    with ThreadPoolExecutor(1) as setter:
        original = setter.submit(threadpool_limits, 3, "blas").result()
    with original, ThreadPoolExecutor(2) as pool:
        first_restored, second_saw = pool.submit(first), pool.submit(second)
        assert (first_restored.result(), second_saw.result(), limits("blas")) == (True, {1}, {3})


def test_blocks_nest():
    with threadpool_limits(3):
        with one_thread():
            with one_thread():
                pass
            assert limits("blas") == {1}
        assert limits("blas") == {3}
