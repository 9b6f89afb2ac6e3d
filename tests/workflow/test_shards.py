import json
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from synthetic import write_shape_models, write_shapes

from mocodet.baselines.dpm.baseline import Dpm
from mocodet.baselines.dpm.release5 import read_release5
from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS
from mocodet.baselines.scan import ScanJob
from mocodet.core import hdf5
from mocodet.core.rows import Candidates
from mocodet.features.regions import describe
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.annotations import read_images
from mocodet.jobs.cache import save_table
from mocodet.jobs.pictures import load_pictures, shard_files
from mocodet.jobs.shards import class_groups, class_rows, describe_shard, gather, scanned_shards
from mocodet.settings import ScanSettings
from mocodet.workflow.config import Run
from mocodet.workflow.planning.inputs import shard_bounds
from mocodet.workflow.planning.plan import Plan


def pictures(paths):
    return load_pictures([(path, True) for path in paths])


def test_shards_give_back_each_image_s_evidence_also_when_there_is_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shapes(tmp_path, 2)
    write_shape_models(tmp_path)
    Image.new("RGB", (70, 200)).save(blank := "blank.png")
    shards = [[blank], ["JPEGImages/000.jpg", blank], [blank, "JPEGImages/001.jpg"]]
    baseline, scans = Dpm((read_release5("disc_final.mat"),)), [tmp_path / f"{k}.h5" for k in range(3)]
    shared = {"models": ["disc_final.mat"], "kind": "dpm", "labels": ["disc"], "folds": {}}
    shared |= {"settings": ScanSettings(), "maps": [FINAL_MAP, PART_MAPS], "working": WorkingSize()}
    for paths, scan in zip(shards, scans, strict=True):
        save_table({"path": paths, "upright": [True] * len(paths), "tile": [0] * len(paths)}, scan.stem)
        ScanJob(shard=scan.stem, **shared).run(scan)
        with hdf5.create(scan.with_suffix(".rows")) as file:
            describe_shard(scan, pictures(paths), partial(describe, ["lbp"]), file)

    groups, descriptors = (
        class_groups(scans, "disc"),
        class_rows([scan.with_suffix(".rows") for scan in scans], "disc"),
    )
    candidates, images = (
        gather(groups, "candidates", Candidates),
        [picture for paths in shards for picture in pictures(paths)],
    )
    assert set(candidates.image) == {1, 4}
    found = [
        image
        for shard in scanned_shards(scans, "disc")
        for image in zip(shard.final_maps(), shard.parts(), shard.candidates, shard.rows, strict=True)
    ]
    for picture, (final_map, parts, own, rows) in zip(images, found, strict=True):
        (expected,) = baseline.evidence(picture, ScanSettings())
        np.testing.assert_array_equal(final_map, expected.map(FINAL_MAP))
        np.testing.assert_array_equal(parts, expected.map(PART_MAPS))
        np.testing.assert_array_equal(candidates.box[rows], expected.candidates.box)
        np.testing.assert_array_equal(
            descriptors[rows], describe(["lbp"], picture.pixels, own.box, own.mirrored)
        )


def test_the_saved_plan_lists_its_shards_in_the_order_of_its_images(tmp_path, monkeypatch):
    """The report finds an image's file by its number."""
    monkeypatch.chdir(tmp_path)
    write_shapes(tmp_path / "ordered", 24)
    run = Run(data={"folder": str(tmp_path / "ordered")}, baseline={"source": "train", "shard_size": 3})
    inputs = json.loads(Plan(run).save("ordered").read_bytes())["inputs"]
    stems = [Path(path).stem for shard in inputs["shards"] for path, *_ in shard_files(shard)]
    assert stems == read_images(inputs["images"]).name.tolist()


def test_shards_are_near_their_size_and_an_added_image_changes_only_its_own():
    def shards(names):
        return [tuple(names[start:stop]) for start, stop in pairwise(shard_bounds(names, 160))]

    names = [f"{number:06}" for number in range(5000)]
    before = shards(names)
    assert [name for shard in before for name in shard] == names
    assert all(120 <= len(shard) <= 200 for shard in before[:-1])
    after = shards(sorted([*names, *(f"{name}b" for name in names[::1000])]))
    assert len(set(before) - set(after)) == 5
    assert shard_bounds(names[:3], 1) == [0, 1, 2, 3]
