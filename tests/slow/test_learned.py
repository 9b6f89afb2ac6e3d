"""Learned features with the published weights, and in a rescorer."""

import numpy as np
import pytest
from backbone import tiny
from rescore.test_rescore import write_detections
from synthetic import write_shapes

from mocodet.cli import main
from mocodet.data.images import load_image
from mocodet.data.read import read_dataset
from mocodet.features.backbone.embedding import Backbone
from mocodet.features.backbone.weights import Weights
from mocodet.metrics.score import score_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("backbone_extra")]


@pytest.mark.parametrize("name", ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k", "facebook/dinov2-small"])
def test_an_image_s_nearest_neighbour_shows_the_same_class(name, shared_data):
    dataset = read_dataset(shared_data / "voc07-mini")
    alone = dataset.boxes.groupby("image").filter(lambda own: own["label"].nunique() == 1)
    chosen = alone[alone["label"].isin(["car", "horse"])].drop_duplicates("image").groupby("label").head(8)
    images = [load_image(dataset.root / path) for path in chosen.merge(dataset.images, on="image")["path"]]
    backbone = Backbone.fit(Weights.find(name), 0.05, 16, images, np.random.default_rng(0))
    vectors, labels = np.array([backbone(image).whole for image in images]), chosen["label"].to_numpy()
    assert len(set(labels)) == 2
    assert (labels[np.argsort(-vectors @ vectors.T)[:, 1]] == labels).mean() > 0.9


def test_a_rescorer_with_learned_features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shapes(tmp_path / "set", 120)
    write_detections(dataset := read_dataset("set"), "found.csv")
    tiny.write_network(tmp_path / "net", tiny.resnet_weights(np.random.default_rng(0)))
    (labels := tmp_path / "map.csv").write_text("round,disc")
    fit = ["rescore", "fit", "set", "found.csv", "--label-map=map.csv", "--backbone=net", "--out=a.h5"]
    apply = ["rescore", "apply", "a.h5", "found.csv", "--images=set", "--out=out.csv"]
    assert main(fit) == main(apply) == 0
    assert score_files(dataset, [tmp_path / "out.csv"], label_map=labels).per_label["disc"] > 95
