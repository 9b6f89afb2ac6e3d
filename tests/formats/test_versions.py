"""Every format version keeps opening. Each detector has all types of stage of its time.

All were trained on drawn shapes, version 3 with the small random ResNet in `network`. Version 4 has the same
weights, with a rule and a threshold for each class; version 5 adds a `lift`.
Rescorer 2 has those of rescorer 1.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.exports import write

import mocodet
from mocodet.chain import VERSION
from mocodet.cli import main
from mocodet.core import hdf5
from mocodet.core.boxes import CORNERS
from mocodet.features.backbone.weights import ELSEWHERE
from mocodet.moco.descriptor import Moco
from mocodet.rescore import rescorer
from mocodet.settings import Lattice, MocoSettings
from mocodet.workflow.config import load_config
from mocodet.workflow.stores import read_codes

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_detector_still_detects_what_it_did(version, request, monkeypatch):
    detector = mocodet.load(HERE / f"version-{version}.h5")
    if version >= 3:
        request.getfixturevalue("backbone_extra")
        monkeypatch.setenv(ELSEWHERE, str(HERE / "network"))
        (chain,) = detector.chains
        assert chain.scan.fast  # the cascade is an approximation that may improve, so the rows are exact ones
        detector = replace(
            detector, chains=(replace(chain, scan=chain.scan.model_copy(update={"fast": False})),)
        )
    found = detector.detect(HERE / f"version-{version}.png")
    expected = pd.read_csv(HERE / f"version-{version}.csv")
    assert found["label"].tolist() == expected["label"].tolist()
    np.testing.assert_allclose(found["score"], expected["score"], atol=0.01)
    np.testing.assert_allclose(found[CORNERS], expected[CORNERS], atol=0.1)


def test_a_stored_dense_detector_still_detects_what_it_did(backbone_extra):
    """Its random backbone runs in 8 bits, whose rounding differs between processors."""
    found = mocodet.load(HERE / "version-5-dense.h5").detect(HERE / "version-4.png", threshold=0.1)
    expected = pd.read_csv(HERE / "version-5-dense.csv")
    assert found["label"].tolist() == expected["label"].tolist() != []
    np.testing.assert_allclose(found["score"], expected["score"], atol=0.03)
    np.testing.assert_allclose(found[CORNERS], expected[CORNERS], atol=0.5)


@pytest.mark.parametrize("version", range(1, rescorer.VERSION + 1))
@pytest.mark.parametrize(("column", "options"), [("with", [f"--images={HERE}"]), ("without", [])])
def test_a_stored_rescorer_still_gives_its_scores(tmp_path, version, column, options):
    files = [str(HERE / f"rescorer-{version}.h5"), str(HERE / "rescorer-1.csv")]
    assert main(["rescore", "apply", *files, f"--out={tmp_path}/out.csv", *options]) == 0
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "out.csv")["score"], pd.read_csv(files[1])[column], atol=0.01
    )


def test_a_store_without_a_version_opens_and_a_newer_or_damaged_one_is_refused(tmp_path):
    moco = Moco.draw(MocoSettings(), Lattice(), np.random.default_rng(0))
    hdf5.save(path := tmp_path / "store.h5", moco=moco, codes=np.zeros((3, 1, 189), np.uint8))
    assert read_codes(path, "final map").width == 1015
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:2000])
    hdf5.save(tmp_path / "newer.h5", version=2)
    for name, cause in {
        "cut.h5": "a damaged feature store",
        "newer.h5": "format version 2 needs a newer",
    }.items():
        with pytest.raises(mocodet.InputError, match=f"{name}: {cause}"):
            read_codes(tmp_path / name, "final map")


def test_a_run_that_an_earlier_train_saved_keeps_its_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "results/cells/config.yaml", (HERE / "saved-run-1.yaml").read_text())
    run = load_config({}).run("cells")
    assert (run.data.folders, run.data.protocol, run.baseline.source) == (("cells",), "voc12", "train")
    assert (run.training.mirror, run.suppression.overlap, run.suppression.voting) == (False, 0.5, None)


def test_a_saved_run_that_borrowed_candidates_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = "runs: {cells: {learned: {enabled: true, borrowing: {boxes: 10}}}}"
    write(tmp_path / "results/cells/config.yaml", settings)
    assert load_config({}).run("cells").learned.enabled
