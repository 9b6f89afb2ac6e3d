"""A working directory in which tests run Snakemake."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import yaml

import mocodet
from mocodet.core.boxes import CORNERS

ROOT = Path(__file__).parents[2]
FINAL = "results/shapes/final_map.txt"
DELIVERY = {"conclusion", "report", "delivery"}
FEW_TREES = {"rounds": 20, "feature_fraction": 0.5}

# No test may try the real addresses.
OFFLINE = {"downloads": {"voc07": {"mirrors": []}, "release5": {"mirrors": []}}}
SHAPES_RUN = {
    "data": {"folder": "shapes"},
    "baseline": {"folder": "models"},
    "appearance": {"codebook": {"gradient_words": 4, "colour_words": 4, "images": 8}},
    "moco": {"pairs": 64, "bins": 8},
    "maps": {"evolve_parts": True},
    "components": {"trees": FEW_TREES, "bootstrap": {"negatives": 50}},
    "evolution": {"xi": 100, "min_iterations": 2, "max_iterations": 3},
    "topic_context": {"topics": 2},
    "drop_unhelpful": False,
}
SMALL_RUN = {  # few jobs, through two checkpoints
    "classes": ["disc"],
    "maps": {"use": ["final"], "evolve_parts": False},
    **{stage: {"enabled": False} for stage in ("appearance", "refinement", "class_context", "topic_context")},
}


class Project:
    def __init__(self, folder):
        self.folder, self.python, self.home = Path(folder), sys.executable, ROOT
        self.configure()

    def __truediv__(self, path):
        return self.folder / path

    def copy(self, folder, results=True):
        shutil.copytree(
            self.folder,
            folder,
            symlinks=True,
            ignore=None if results else shutil.ignore_patterns("results", ".snakemake"),
        )
        return Project(folder)

    def configure(self, top=None, **changes):
        """The run `shapes` is SHAPES_RUN with `changes`; `top` adds to the config's top level."""
        config = OFFLINE | (top or {})
        config["runs"] = {"plain": SHAPES_RUN, "shapes": {"extends": "plain", **changes}} | config.get(
            "runs", {}
        )
        (self / "test.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def start(self, *arguments, cores=2, wrapper=()):
        command = [
            self.python,
            *["-m", "snakemake", "-s", self.home / "Snakefile"],
            "--configfile",
            "test.yaml",
        ]
        with (self / "output.txt").open("w") as output:
            return subprocess.Popen(
                [*wrapper, *command, f"--cores={cores}", *arguments],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def run(self, *arguments, cores=2, fails=False, wrapper=()):
        """How many jobs of each rule ran, or would in a dry run."""
        assert (self.start(*arguments, cores=cores, wrapper=wrapper).wait(1500) != 0) == fails, self.output[
            -6000:
        ]
        return Counter(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", self.output, re.MULTILINE))

    @property
    def output(self):
        return (self / "output.txt").read_text()

    def table(self, path):
        return pd.read_csv(self / "results" / path, dtype={"image": str})

    def detector_content(self):
        """Every array and attribute in the detector's file."""

        def visit(name, item):
            content[name] = dict(item.attrs), item[()].tobytes() if isinstance(item, h5py.Dataset) else None

        with h5py.File(self / "results/shapes/detector.h5") as file:
            content = {"": dict(file.attrs)}
            file.visititems(visit)
        return content


def assert_detect_agrees(project, run, images):
    delivered = project.table(f"{run}/detections.csv")
    detector = mocodet.load(project / f"results/{run}/detector.h5")
    for image in images:
        found, expected = (
            t.sort_values(["label", "score"])
            for t in (detector.detect(image), delivered[delivered["image"] == image.stem])
        )
        assert found["label"].tolist() == expected["label"].tolist() != []
        np.testing.assert_allclose(found[["score", *CORNERS]], expected[["score", *CORNERS]], rtol=1e-6)
