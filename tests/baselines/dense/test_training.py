"""Batches, losses and the optimiser against obvious versions, and training that is repeated or resumed."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from mocodet.baselines.dense.cells import CELL
from mocodet.baselines.dense.projection import Projection
from mocodet.baselines.dense.samples import Sample
from mocodet.core import boxes as geometry

torch = pytest.importorskip("torch")  # in CI, the fixture `learned_extra` fails other tests without it

from mocodet.baselines.dense.training import batches, loss, optimiser, trainer  # noqa: E402
from mocodet.baselines.dense.training.ensemble import Ensemble  # noqa: E402
from mocodet.baselines.dense.training.network import FirstLook  # noqa: E402

SCALE = np.full(8, 0.02, np.float32)


def sample(rng, objects=1):
    """A bright square, in the cells and in the pixels."""
    cells, (x, y) = np.zeros((rng.integers(8, 14), 12, 8), np.int8), rng.integers(0, 4, 2)
    cells[y : y + 4, x : x + 4] = 100 * objects
    content = BytesIO()
    Image.fromarray(2 * cells[..., :3].astype(np.uint8).repeat(CELL, 0).repeat(CELL, 1)).save(content, "JPEG")
    boxes = np.array([[x, y, x + 4, y + 4]] * objects, float).reshape(-1, 4)
    jpeg = np.frombuffer(content.getvalue(), np.uint8)
    return Sample(cells, jpeg, boxes, np.zeros(objects, int), np.ones(objects, bool))


def trainers(steps, objects=1, count=2):
    rng = np.random.default_rng(0)
    images = [[sample(rng, objects), sample(rng, objects)] for _ in range(6)]
    return [trainer.Trainer(images, SCALE, 2, 16, 30, steps, (0, fold)) for fold in range(count)]


def weights(own):
    return np.concatenate([values.numpy().ravel() for values in own.head.state_dict().values()])


def random_boxes(rng, *shape):
    corners = rng.uniform(0, 6, (*shape, 2))
    return np.concatenate([corners, corners + rng.uniform(1, 4, corners.shape)], -1).astype(np.float32)


@pytest.mark.parametrize("seed", range(5))
def test_a_crop_s_cells_pixels_and_boxes_agree(seed):
    rng = np.random.default_rng(seed)
    cells, pixels, objects = batches.batch_of([sample(rng) for _ in range(4)], SCALE, 30, rng)
    assert objects.counts.any()
    for k in np.flatnonzero(objects.counts[:, 0]):
        for plane, unit in ((cells[k].amax(0), 1), (pixels[k, 0], CELL)):
            rows, columns = np.nonzero(plane.numpy() > plane.max().item() / 2)
            seen = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / unit
            np.testing.assert_allclose(seen, objects.boxes[k, 0], atol=0.1 + 0.5 / unit)


def test_an_epoch_shows_every_image():
    rng = np.random.default_rng(0)
    order = batches.epoch_order([[sample(rng)] for _ in range(41)], rng)
    assert (set(order.flat), order.shape) == (set(range(41)), (11, 4))


@pytest.mark.parametrize("seed", range(5))
def test_places_are_assigned_as_loops_would(seed):
    rng = np.random.default_rng(seed)
    centres = np.argwhere(np.ones((10, 10))).astype(np.float32) + 0.5
    guesses = np.concatenate(
        [centres - rng.uniform(0.5, 2, (100, 2)), centres + rng.uniform(0.5, 2, (100, 2))], 1
    )
    logits, true, labels = rng.normal(size=(100, 2)), random_boxes(rng, 6), rng.integers(2, size=6)
    wanted = {}  # by place: its IoU, object and merit
    for k, box in enumerate(true):
        overlaps = geometry.iou(guesses, box)
        merits = overlaps**4 / np.sqrt(1 + np.exp(-logits[:, labels[k]]))
        inside = np.flatnonzero(((centres > box[:2]) & (centres < box[2:])).all(axis=1))
        for place in sorted(inside, key=lambda place: -merits[place])[:10]:
            wanted[place] = max(wanted.get(place, (0,)), (overlaps[place], k, merits[place]))
    expected = {}
    for place, (_, k, merit) in wanted.items():
        best_overlap, _, best_merit = np.max([own for own in wanted.values() if own[1] == k], axis=0)
        expected[place, k] = merit / best_merit * best_overlap

    look = FirstLook(
        *(torch.tensor(x, dtype=torch.float32) for x in (logits[None], guesses[None], centres)), []
    )
    objects = batches.Objects(*(torch.tensor(x[None]) for x in (true, labels, np.ones(6, bool))))
    _, places, taken, quality = loss._assigned(look, objects, loss._inside(look.centres, objects.boxes))
    assert dict(
        zip(zip(places.tolist(), taken.tolist(), strict=True), quality.tolist(), strict=True)
    ) == pytest.approx(expected, abs=1e-4)


def test_a_difficult_object_is_neither_rewarded_nor_punished():
    box, logits = torch.tensor([[[1.0, 1, 4, 4]]]), torch.zeros((1, 1, 2), requires_grad=True)
    objects = batches.Objects(box, torch.tensor([[1]]), torch.tensor([[False]]))
    loss.second_loss(box, logits, box, objects).backward()
    assert logits.grad[0, 0, 0] > 0 == logits.grad[0, 0, 1]


@pytest.mark.parametrize("shape", [(20, 90), (90, 20)])
def test_an_update_keeps_its_singular_vectors_and_evens_out_their_values(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(
        left.T @ optimiser.orthogonalised(matrix) @ right.T, 0.92 * np.eye(20), atol=0.3
    )
    assert not optimiser.orthogonalised(0 * matrix).any()


def test_training_gives_the_same_heads_on_any_threads_and_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(trainer, "TURN", 3)
    monkeypatch.setattr(trainer, "SAVED_EVERY", 0)
    files, first, second, resumed = [tmp_path / "0.h5", tmp_path / "1.h5"], *map(trainers, [8] * 3)
    trainer.train_together(first, [tmp_path / "a.h5", tmp_path / "b.h5"], threads=1)
    trainer.train_together(second, files, threads=2)
    resumed[0].resume(files[0])
    assert resumed[0].step == 6
    trainer.train_together(resumed, files, threads=2)
    for fold in range(2):
        np.testing.assert_array_equal(weights(first[fold]), weights(second[fold]))
        np.testing.assert_array_equal(weights(first[fold]), weights(resumed[fold]))

    monkeypatch.setattr(trainer, "_code", lambda: "edited")
    (edited,) = trainers(8, count=1)
    edited.resume(files[0])
    assert edited.step == 0


def test_images_without_any_object_train():
    (own,) = trainers(3, objects=0, count=1)
    own.advance(3)
    assert np.isfinite(weights(own)).all()


class Pointing(torch.nn.Module):
    """A head that finds the box from 2 to 6 at one place alone, and whose second look agrees."""

    def __init__(self, place):
        super().__init__()
        self.place = place

    def forward(self, cells, pixels):
        logits, boxes = torch.full((1, 336, 1), -12.0), torch.tensor([0.0, 0, 1, 1]).repeat(1, 336, 1)
        logits[0, self.place], boxes[0, self.place] = 3, torch.tensor([2.0, 2, 6, 6])
        return FirstLook(logits, boxes, None, [torch.zeros((1, 1, side, side)) for side in (16, 8, 4)])

    def look_again(self, maps, boxes):
        return torch.full((*boxes.shape[:2], 1), 3.0), boxes


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.0, 1.0]])
def test_heads_that_find_an_object_at_different_places_agree_on_it(shares):
    projection = Projection(*(np.ones(shape, np.float32) for shape in (8, (8, 8), 8)))
    inputs = torch.zeros((8, 8, 8)), torch.zeros((128, 128, 3)), torch.tensor(shares)
    boxes, scores, *_ = Ensemble([Pointing(119), Pointing(283)], projection)(*inputs)
    np.testing.assert_allclose(scores, 3)
    np.testing.assert_allclose(boxes - torch.tensor([0.25, 0.25, 0.75, 0.75]), 0, atol=1e-6)
