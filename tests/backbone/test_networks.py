import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from backbone import tiny

from mocodet.cli import main
from mocodet.core.errors import InputError
from mocodet.features.backbone.embedding import GAIN, Backbone
from mocodet.features.backbone.weights import ELSEWHERE, Weights


@pytest.fixture
def folder(learned_extra, tmp_path):
    return tiny.write_network(tmp_path / "net", tiny.resnet_weights(np.random.default_rng(0)))


def forward(folder, weights, image):
    return Weights.find(str(tiny.write_network(folder, weights))).network()(image[None].astype(np.float32))


@pytest.mark.parametrize("kernels", [(3, 3), (1, 3, 1)])
def test_a_resnet_is_the_obvious_one(folder, kernels):
    rng = np.random.default_rng(0)
    weights, image = tiny.resnet_weights(rng, kernels), rng.normal(size=(3, 64, 96))
    (cells, whole), (fine, coarse) = forward(folder, weights, image), tiny.resnet(weights, image)
    np.testing.assert_allclose(cells[..., :16] ** 2, (fine / fine.sum(axis=0)).transpose(1, 2, 0), atol=1e-4)
    np.testing.assert_allclose(cells[-1, 0, 16:] ** 2, coarse[:, -1, 0] / coarse[:, -1, 0].sum(), atol=1e-4)
    np.testing.assert_allclose(whole.ravel() ** 2, coarse.mean(axis=(1, 2)), rtol=1e-3, atol=1e-4)


def test_dinov2_is_the_obvious_one_but_for_its_8_bits(folder):
    rng = np.random.default_rng(0)
    weights, image = tiny.dinov2_weights(rng), rng.normal(size=(3, 56, 56))
    (cells, whole), tokens = forward(folder, weights, image), tiny.dinov2(weights, image)
    assert np.abs(np.vstack([whole[0], cells.reshape(16, -1)]) - tokens).mean() < 0.04 * tokens.std()
    assert forward(folder, weights, rng.normal(size=(3, 14, 98)))[0].shape == (1, 7, 128)


def test_features_are_white_and_any_image_has_some(folder):
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (8, 160, 160, 3), np.uint8)
    backbone = Backbone.fit(Weights.find(str(folder)), 0.0256, 8, images, rng)
    cells = np.vstack([backbone(image).cells.reshape(-1, 8) for image in images]) / GAIN
    np.testing.assert_allclose(np.cov(cells.T), np.eye(8), atol=0.3)
    for shape in ((1, 1, 3), (2, 9000, 3)):
        cells, whole = backbone(np.zeros(shape, np.uint8))
        assert 0 < cells.size <= 100 * 8
        assert np.isfinite(whole).all()


def test_moved_or_changed_weights_are_named_with_a_remedy(folder, monkeypatch):
    weights, moved = Weights.find(str(folder)), folder.with_name("moved")
    shutil.move(folder, moved)
    with pytest.raises(InputError, match=f"is missing; .* {weights.sha256}, set {ELSEWHERE}"):
        weights.locate()
    monkeypatch.setenv(ELSEWHERE, str(moved))
    assert weights.locate().parent == moved
    tiny.write_network(moved, tiny.resnet_weights(np.random.default_rng(1)))
    with pytest.raises(InputError, match="holds other weights"):
        weights.locate()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"architecture": "resnet50d"}', "a backbone must be"),
        ("config.json", '{"model_type": "dinov2"}', "not the weights of a dinov2"),
        ("config.json", "<html>", "not a model's configuration"),
        ("model.safetensors", "version https://git-lfs", "not the weights of a resnet"),
    ],
)
def test_a_folder_with_something_else_is_refused(folder, file, content, message):
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        Weights.find(str(folder)).network()


def test_weights_that_the_hub_lacks_are_one_line(learned_extra, address, tmp_path):
    command = [sys.executable, "-c", "import sys; from mocodet.cli import main; sys.exit(main())"]
    hub = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path)}
    done = subprocess.run(
        [*command, "rescore", "fit", "set", "a.csv", "--out=a.h5", "--backbone=no/such"],
        env=os.environ | hub,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "no/such: cannot be fetched" in done.stderr.splitlines()[-1]


def test_a_missing_extra_is_one_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["rescore", "fit", "set", "a.csv", "--out=a.h5", "--backbone=a/b"]) == 2
    assert "pip install '.[learned]'" in capsys.readouterr().err
