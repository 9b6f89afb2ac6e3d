"""The split that mocodet makes for a data set without one."""

from collections import Counter

import pytest

from mocodet.data.splits import FEWEST, seeded_parts, seeded_splits

NAMES = [f"{number:04}" for number in range(1000)]


def test_added_and_removed_images_move_no_other():
    whole = dict(zip(NAMES, seeded_splits(NAMES), strict=True))
    for some in (NAMES[:30], NAMES[:60], NAMES[:980], NAMES[::2]):
        assert seeded_splits(some) == [whole[name] for name in some]
    assert Counter(whole.values())["test"] == pytest.approx(200, rel=0.15)


def test_a_new_export_from_roboflow_keeps_each_photograph_s_split():
    first, second = ([f"{name}_jpg.rf.{version}" for name in NAMES] for version in "ab")
    assert seeded_splits(first) == seeded_splits(second)


@pytest.mark.parametrize("parts", [2, 3, 5])
def test_no_part_of_a_small_set_goes_short(parts):
    for count in range(1, 25):
        for start in range(0, 500, 25):
            sizes = Counter(seeded_parts(NAMES[start : start + count], parts))
            assert set(sizes) == set(range(min(count, parts)))
            assert min(sizes.values()) >= min(FEWEST, count // parts)
