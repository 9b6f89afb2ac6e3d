import numpy as np
import pytest
from baselines.training.letters import scene, train, trainer_of

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.scoring import Scorer
from mocodet.baselines.dpm.training.search import Search
from mocodet.baselines.dpm.training.settings import Architecture
from mocodet.core.boxes import iou
from mocodet.core.errors import InputError
from mocodet.features.working_size import WorkingSize
from mocodet.settings import ScanSettings

RIGID = Architecture(cell=4, lbp=True, views=1, parts=0, cells=60, margin=2)


def best(model, image):
    (found,) = Dpm((model,)).detect(WorkingSize()(np.ascontiguousarray(image)), ScanSettings(), threshold=-3)
    return found[0]


@pytest.mark.parametrize(("count", "architecture"), [(5, Architecture()), (12, RIGID)])
def test_a_few_objects_teach_it_to_find_new_ones_in_either_direction(count, architecture):
    model = train(trainer_of(count), architecture, folds=0)[0]
    for image, box in map(scene, range(100, 105)):
        assert iou(best(model, image).box, box) > 0.6
        assert (
            iou(best(model, image[:, ::-1]).box, box[[2, 1, 0, 3]] * (-1, 1, -1, 1) + (144, 0, 144, 0)) > 0.6
        )


def test_without_the_mirror_it_has_a_handedness_and_a_seed_fixes_it():
    first, again = (train(trainer_of(6, mirror=False), Architecture(), folds=0)[0] for _ in range(2))
    image, _ = scene(100)
    assert best(first, image).score > best(first, image[:, ::-1]).score + 0.5
    np.testing.assert_array_equal(first.components[0].parts, again.components[0].parts)


def test_a_fold_s_model_has_not_memorised_that_fold():
    model, (without,) = train(trainer_of(9), Architecture(), folds=1)
    drops = np.array([best(model, scene(k)[0]).score - best(without, scene(k)[0]).score for k in range(9)])
    assert drops[::3].mean() > np.delete(drops, np.s_[::3]).mean() + 0.15


def test_an_object_without_a_label_counts_once():
    model, partly = train(trainer_of(6), Architecture(), folds=0)[0], trainer_of(7, labelled=6)
    search, top = Search(model, partly.data, partly.objects, None), best(model, scene(6)[0]).score
    counts = [
        sum(own.score > -0.8 for own in search.negatives(Scorer(model), 6, 500, lifelike))
        for lifelike in (top + 9, -0.8)
    ]
    assert counts[0] > 4 * counts[1] > 0


def test_boxes_that_no_window_fits_are_refused():
    with pytest.raises(InputError, match="any box of F: they are too small"):
        trainer_of(4, shrink=0.9).roots("F", Architecture())
