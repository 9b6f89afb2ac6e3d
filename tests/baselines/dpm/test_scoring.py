import naive
import numpy as np
import pytest
from synthetic import random_model, write_release5

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.correlation import FilterBank, Strip, response_to_padding
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS
from mocodet.core.errors import InputError
from mocodet.features.channels import mirror
from mocodet.features.working_size import WorkingSize
from mocodet.moco.maps import neighbourhoods
from mocodet.settings import Lattice, ScanSettings

IMAGE = np.random.default_rng(0).integers(0, 256, (75, 101, 3), np.uint8)


@pytest.mark.parametrize("seed", range(4))
def test_correlation_is_the_obvious_one(seed):
    rng = np.random.default_rng(seed)
    levels = [rng.random((*rng.integers(0, 70, 2), 32), np.float32) * (np.arange(32) < 31) for _ in range(4)]
    filters = list(rng.normal(0, 0.05, (3, 6, 6, 32)).astype(np.float32))
    filters += [mirror(filters[1]), filters[1]]
    strip, bank = Strip(levels), FilterBank(filters)
    values = strip.correlate(bank)
    assert len(set(bank.lanes)) == len(filters)
    for level, starts, width in zip(levels, strip.starts, strip.widths, strict=True):
        for weights, lane in zip(filters, bank.lanes, strict=True):
            found = values[starts[:, None] + np.arange(width), lane] + response_to_padding(weights)
            np.testing.assert_allclose(found, naive.correlate(naive.pad(level, (5, 5)), weights), atol=2e-4)


@pytest.mark.parametrize(
    ("sizes", "parts", "mirrored"),
    [([(4, 7), (8, 5)], 2, True), ([(13, 6)], 3, False), ([(3, 3)], 1, True), ([(5, 9)], 0, True)],
)
def test_scores_are_the_obvious_ones(sizes, parts, mirrored):
    assert_obvious_scores(random_model(np.random.default_rng(1), sizes, parts, mirrored), IMAGE)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_scores_of_any_model_on_any_image(seed):
    rng = np.random.default_rng(seed)
    model = random_model(
        rng, rng.integers(3, 15, (rng.integers(1, 4), 2)), rng.integers(9), rng.random() < 0.7
    )
    assert_obvious_scores(model, rng.integers(0, 256, (*rng.integers(10, 260, 2), 3), np.uint8))


def assert_obvious_scores(model, image):
    (scan,) = Dpm((model,)).scans(image)
    for level in scan.levels:
        np.testing.assert_allclose(
            level.scores, naive.level_scores(model, scan.pyramid, level.level), atol=1e-4
        )


def test_placed_parts_add_up_to_the_score():
    model = random_model(np.random.default_rng(2), [(4, 7), (8, 5)])
    (scan,) = Dpm((model,)).scans(IMAGE)
    windows = scan.windows(-100)[::37]
    moves = scan.displacements(windows)
    assert len(windows) > 10
    for n, places in enumerate(scan.anchors(windows) + moves):
        component, level = model.components[windows.component[n]], windows.level[n]
        coarse, fine = (naive.pad(scan.pyramid.levels[k], model.padding) for k in (level, level - 3))
        total = (
            naive.correlate(coarse, component.root)[tuple(windows.corner[n])]
            + component.bias[min(level // 3 - 1, 1)]
        )
        total += sum(
            naive.correlate(fine, w)[tuple(place)] for w, place in zip(component.parts, places, strict=True)
        )
        total += (
            -component.deformation[..., 0] * moves[n] ** 2 + component.deformation[..., 1] * moves[n]
        ).sum()
        assert total == pytest.approx(windows.score[n], abs=1e-4)


@pytest.mark.parametrize("parts", [0, 2])
def test_the_best_candidate_is_the_peak_of_the_final_map(parts):
    model = random_model(np.random.default_rng(3), [(4, 5)], parts)
    (found,) = Dpm((model,)).evidence(WorkingSize()(IMAGE), ScanSettings(floor=-100, at_most=7, likely=100))
    inside = (found.candidates.cell[:, 1:] >= 0).all(axis=1)
    peaks = neighbourhoods(
        found.grid, [found.map(FINAL_MAP)], found.candidates.cell[inside], Lattice(kernel=1)
    )[:, 0][:, 4, 5, 5]
    assert peaks[0] == found.map(FINAL_MAP).max() > peaks[-1]
    assert found.map(PART_MAPS).shape == (7, parts, 9, 11, 11)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (30, 30)])
def test_a_tiny_image_is_scanned(size):
    model = random_model(np.random.default_rng(4), [(4, 7)])
    (found,) = Dpm((model,)).evidence(WorkingSize()(np.zeros((*size, 3), np.uint8)), ScanSettings(floor=-100))
    assert (found.candidates.box >= 0).all()
    assert (found.candidates.box[:, 2:] <= size[::-1]).all()
    assert len(found.map(FINAL_MAP)) == found.grid.starts[-1]


def test_a_release_5_file_is_read(tmp_path):
    components = random_model(np.random.default_rng(5), [(4, 7)]).components
    write_release5(tmp_path / "m.mat", "thing", components[0])
    model = read_release5(tmp_path / "m.mat")
    assert model.label == "thing"
    for read, written in zip(model.components, components, strict=True):
        for name in ("root", "parts", "anchors", "deformation", "view", "mirrored"):
            np.testing.assert_array_equal(getattr(read, name), getattr(written, name))


@pytest.mark.parametrize("content", [None, b"", b"<html>not found</html>" * 20])
def test_a_bad_model_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "car.mat").write_bytes(content)
    with pytest.raises(InputError, match=r"car\.mat"):
        read_release5(tmp_path / "car.mat")
