from itertools import count, islice

import pytest

from mocodet.core.pool import in_order


@pytest.mark.parametrize(("workers", "processes", "taken"), [(1, False, 5), (3, False, 10), (2, True, 8)])
def test_an_endless_stream_is_taken_only_as_far_as_it_is_used(workers, processes, taken):
    numbers = count()
    results = in_order(str, numbers, workers, processes)
    assert list(islice(results, 5)) == [(number, str(number)) for number in range(5)]
    results.close()
    assert next(numbers) == taken


def test_a_failure_reaches_the_caller_after_the_results_before_it():
    results = in_order(int, ["1", "x", "3"], 2, processes=False)
    assert next(results) == ("1", 1)
    with pytest.raises(ValueError, match="'x'"):
        next(results)
