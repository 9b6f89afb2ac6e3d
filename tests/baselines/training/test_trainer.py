import numpy as np
import pytest
from PIL import Image, ImageDraw

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.scoring import Scorer
from mocodet.baselines.dpm.training.images import TrainingImages
from mocodet.baselines.dpm.training.search import Search
from mocodet.baselines.dpm.training.settings import Architecture, TrainingSettings
from mocodet.baselines.dpm.training.trainer import Trainer
from mocodet.core.boxes import iou
from mocodet.core.errors import InputError
from mocodet.core.rows import Truth
from mocodet.features.working_size import WorkingSize

RIGID = Architecture(cell=4, lbp=True, views=1, parts=0, cells=60, margin=2)


def scene(seed):
    """A letter F among strokes, and its box."""
    rng = np.random.default_rng(seed)
    picture = Image.fromarray(rng.integers(90, 130, (112, 144, 3), np.uint8))
    pen = ImageDraw.Draw(picture)
    for line in rng.integers(0, 144, (5, 4)).tolist():
        pen.line(line, "black", 3)
    x, y, side = rng.integers((8, 8, 46), (76, 44, 60)).tolist()
    pen.line([x + side, y + 4, x + 4, y + 4, x + 4, y + side], "white", 7)
    pen.line([x + 4, y + side // 2, x + side * 2 // 3, y + side // 2], "white", 7)
    return np.asarray(picture), np.array([x, y, x + side, y + side], float)


def trainer_of(count, labelled=None, shrink=0, **settings):
    images, boxes = zip(*map(scene, range(count)), strict=True)
    numbers = np.arange(labelled or count)
    boxes = np.array(boxes)[numbers]
    truth = Truth(
        numbers, boxes + shrink * (boxes[:, [2, 3, 2, 3]] - boxes), *np.zeros((2, len(numbers)), bool)
    )
    data = TrainingImages(images.__getitem__, np.tile([112, 144], (count, 1)), np.arange(count) % 3, truth)
    chosen = TrainingSettings(root_rounds=1, part_rounds=2, **settings)
    return Trainer(data, truth, chosen, np.random.default_rng(0))


def train(trainer, architecture):
    cache = trainer.roots("F", architecture)
    return trainer.finish(trainer.parts(cache.model, architecture.parts) if architecture.parts else cache)


def best(model, image):
    (found,) = Dpm((model,)).detect(WorkingSize()(np.ascontiguousarray(image)), threshold=-3)
    return found[0]


@pytest.mark.parametrize(("count", "architecture"), [(5, Architecture()), (12, RIGID)])
def test_a_few_objects_teach_it_to_find_new_ones_in_either_direction(count, architecture):
    model = train(trainer_of(count), architecture).model
    for image, box in map(scene, range(100, 105)):
        assert iou(best(model, image).box, box) > 0.6
        assert (
            iou(best(model, image[:, ::-1]).box, box[[2, 1, 0, 3]] * (-1, 1, -1, 1) + (144, 0, 144, 0)) > 0.6
        )


def test_without_the_mirror_it_has_a_handedness_and_a_seed_fixes_it():
    first, again = (train(trainer_of(6, mirror=False), Architecture()).model for _ in range(2))
    image, _ = scene(100)
    assert best(first, image).score > best(first, image[:, ::-1]).score + 0.5
    np.testing.assert_array_equal(first.components[0].parts, again.components[0].parts)


def test_a_fold_s_model_has_not_memorised_that_fold():
    trainer = trainer_of(9)
    cache = train(trainer, Architecture())
    without = trainer.without(cache, 0)
    drops = np.array(
        [best(cache.model, scene(k)[0]).score - best(without, scene(k)[0]).score for k in range(9)]
    )
    assert drops[::3].mean() > np.delete(drops, np.s_[::3]).mean() + 0.15


def test_an_object_without_a_label_counts_once():
    model, partly = train(trainer_of(6), Architecture()).model, trainer_of(7, labelled=6)
    search, top = Search(model, partly.data, partly.objects, None), best(model, scene(6)[0]).score
    counts = [
        sum(own.score > -0.8 for own in search.negatives(Scorer(model), 6, 500, lifelike))
        for lifelike in (top + 9, -0.8)
    ]
    assert counts[0] > 4 * counts[1] > 0


def test_boxes_that_no_window_fits_are_refused():
    with pytest.raises(InputError, match="any box of F: they are too small"):
        trainer_of(4, shrink=0.9).roots("F", Architecture())
