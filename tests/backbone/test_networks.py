import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from backbone import tiny

from mocodet.cli import main
from mocodet.core import hdf5
from mocodet.core.errors import InputError
from mocodet.features.backbone.embedding import GAIN, Backbone
from mocodet.features.backbone.stored import Network
from mocodet.features.backbone.weights import ELSEWHERE, Weights


@pytest.fixture
def folder(backbone_extra, tmp_path):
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


def with_outlier(weights, member):
    """One channel of what enters the next product is huge and has no effect, as in dinov2-base's `fc2`."""
    producer, consumer = {"fc2": ("mlp.fc1", "mlp.fc2"), "fc1": ("norm2", "mlp.fc1")}[member]
    weights[f"encoder.layer.0.{producer}.bias"][0] = 3000
    weights[f"encoder.layer.0.{consumer}.weight"][:, 0] = 0
    return weights


@pytest.mark.parametrize(("outlier", "precision"), [(None, "int8"), ("fc2", "mixed"), ("fc1", "float")])
def test_8_bits_are_used_only_where_they_agree_with_floating_point(folder, outlier, precision):
    rng = np.random.default_rng(0)
    weights, images = tiny.dinov2_weights(rng), rng.integers(0, 256, (3, 56, 56, 3), np.uint8)
    weights = with_outlier(weights, outlier) if outlier else weights
    backbone = Backbone.fit(
        Weights.find(str(tiny.write_network(folder, weights))), 56**2 / 1e6, 8, images, rng
    )
    pixels = (images[0] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    token = tiny.dinov2(weights, pixels.transpose(2, 0, 1))[0]
    assert backbone(images[0]).whole[:128] @ token / np.linalg.norm(token) > 0.99
    assert backbone.precision == precision


@pytest.mark.parametrize("nested", [True, False])  # timm's older files have no `pretrained_cfg`
def test_a_timm_config_s_mean_and_std_are_used_and_stored(folder, nested):
    colours = {"mean": [0.5, 0.2, 0.0], "std": [0.5, 1.0, 0.1]}
    config = {"architecture": "resnet18"} | ({"pretrained_cfg": colours} if nested else colours)
    (folder / "config.json").write_text(json.dumps(config))
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (1, 64, 64, 3), np.uint8)
    hdf5.save(folder / "a.h5", backbone=Backbone.fit(Weights.find(str(folder)), 64**2 / 1e6, 4, images, rng))
    whole = hdf5.load(folder / "a.h5", "backbone", Backbone)(images[0]).whole[:16]
    pixels = (images[0] / 255 - colours["mean"]) / colours["std"]
    _, coarse = tiny.resnet(tiny.resnet_weights(np.random.default_rng(0)), pixels.transpose(2, 0, 1))
    np.testing.assert_allclose(whole**2, coarse.mean(axis=(1, 2)) / coarse.mean(axis=(1, 2)).sum(), atol=1e-4)


def test_a_backbone_stored_without_a_precision_stays_in_8_bits(folder):
    rng = np.random.default_rng(0)
    weights = Weights.find(str(tiny.write_network(folder, tiny.dinov2_weights(rng))))
    images = rng.integers(0, 256, (1, 56, 56, 3), np.uint8)
    backbone = Backbone.fit(weights, 56**2 / 1e6, 8, images, rng)
    with hdf5.create(folder / "old.h5") as file:
        hdf5.write(file, "backbone", backbone)
        del file["backbone"].attrs["precision"], file["backbone/weights/mean"], file["backbone/weights/std"]
    old = hdf5.load(folder / "old.h5", "backbone", Backbone)
    assert old.precision == "int8"
    assert np.array_equal(old(images[0]).cells, backbone(images[0]).cells)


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
        ("config.json", '{"architecture": "resnet18", "model_args": {"act_layer": "silu"}}', "model_args"),
        ("config.json", '{"architecture": "resnet18", "mean": [0.5], "std": [0.5]}', "three numbers"),
        ("config.json", '{"architecture": "resnet18", "std": [1, 0, 1]}', "three numbers"),
        ("config.json", '{"model_type": "dinov2", "num_attention_heads": 8}', "a backbone must be"),
        ("config.json", '{"model_type": "dinov2", "hidden_act": "relu"}', "hidden_act"),
        ("config.json", '{"model_type": "dinov2", "patch_size": 16}', "patch_size"),
        ("config.json", '{"model_type": "dinov2"}', "not the weights of a dinov2"),
        ("config.json", "<html>", "not a model's configuration"),
        ("model.safetensors", "version https://git-lfs", "not the weights of a resnet"),
    ],
)
def test_a_folder_with_something_else_is_refused(folder, file, content, message):
    (folder / file).write_text(content)
    with pytest.raises(InputError, match=message):
        Weights.find(str(folder)).network()


def test_weights_that_the_hub_lacks_are_one_line(backbone_extra, address, tmp_path):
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
    assert "pip install '.[backbone]'" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["not in ONNX", "not ONNX's own", "loops", "stored elsewhere"])
def test_a_stored_network_may_only_do_arithmetic_on_its_own_weights(fault):
    import onnx

    from mocodet.features.backbone.graphs import Graph

    graph = Graph()
    declared = {"x": (np.float32, [1])}, {graph.Add("x", np.ones(1, np.float32)): (np.float32, [1])}
    model = onnx.load_from_string(content := graph.model(*declared))
    assert Network.of(content).run(x=np.ones(1, np.float32)) == [2]
    if fault == "not ONNX's own":
        model.graph.node[0].domain = "com.example"
    elif fault == "loops":
        model.graph.node[0].attribute.append(onnx.helper.make_attribute("body", onnx.GraphProto()))
    else:
        model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    with pytest.raises(InputError, match=fault):
        Network.of(b"\xff" if fault == "not in ONNX" else model.SerializeToString()).run()
