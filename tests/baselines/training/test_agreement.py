from dataclasses import replace

import numpy as np
import pytest
from baselines.training.letters import scene, train, trainer_of

from mocodet.baselines.dpm.training.agreement import check_agreement
from mocodet.baselines.dpm.training.settings import Architecture
from mocodet.baselines.dpm.training.trainer import Trainer
from mocodet.core.errors import InputError
from mocodet.features.fhog import TRUNCATION

IMAGES = [(k % 3, scene(k)[0]) for k in range(6)]


@pytest.fixture(scope="module")
def trained():
    return train(trainer_of(6), Architecture())


def shifted(model, by):
    return replace(model, components=tuple(replace(own, bias=own.bias + by) for own in model.components))


def fond_of_the_border(model):
    extra = 0.1 * (np.arange(32, dtype=np.float32) == TRUNCATION)
    return replace(model, components=tuple(replace(own, root=own.root + extra) for own in model.components))


def test_a_model_that_fires_on_the_border_is_refused(trained):
    model, fold_models = trained
    check_agreement(model, fold_models, IMAGES)
    with pytest.raises(
        InputError, match=r"baseline of F .* its best windows \d\.\d higher .* raise training\."
    ):
        check_agreement(fond_of_the_border(model), fold_models, IMAGES)


def test_so_is_a_single_fold_model_that_does(trained):
    model, (first, second, third) = trained
    with pytest.raises(InputError, match=r"without fold 1 \d\.\d lower"):
        check_agreement(model, (first, fond_of_the_border(second), third), IMAGES)


def test_training_makes_the_check(monkeypatch):
    without = Trainer._without
    monkeypatch.setattr(Trainer, "_without", lambda *arguments: shifted(without(*arguments), 3))
    with pytest.raises(InputError, match="does not behave as it was cross-validated"):
        train(trainer_of(5), Architecture(parts=0))


@pytest.mark.parametrize(("count", "labelled"), [(5, 2), (7, 4), (5, 1)])
def test_weak_fold_models_raise_no_alarm(count, labelled):
    """With one labelled image, fold 0 holds every object."""
    _, fold_models = train(trainer_of(count, labelled), Architecture())
    assert len(fold_models) == 3
