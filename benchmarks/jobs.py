"""What the workflow costs around its jobs: starting them in a small run, and planning for many classes."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
from PIL import Image

from mocodet.workflow.code import HOME

BIN = Path(sys.executable).parent
CLASSES, IMAGES = 500, 1000


def time_demo():
    """All that is not a cached job's own work counts against it: also Snakemake, drawing and the report."""
    before, start = os.times(), time.perf_counter()
    subprocess.run([BIN / "mocodet", "demo", "--cores=2"], check=True, capture_output=True)
    after, seconds = os.times(), time.perf_counter() - start
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    jobs = pd.concat(map(pd.read_table, Path("results/cache").glob("*/*/*.tsv")))
    outside = 1 - jobs["cpu_time"].sum() / cpu
    print(
        f"demo: {seconds:.0f} s, {len(jobs)} jobs, {outside:.0%} of {cpu:.0f} CPU seconds outside their work"
    )


def time_planning():
    Path("many").mkdir()
    for number in range(IMAGES):
        Image.effect_noise((160, 120), 50).save(f"many/{number}.jpg")
    rows = [
        (f"{number}.jpg", f"class{(5 * number + k) % CLASSES}", 20 * k, 10, 20 * k + 60, 90)
        for number in range(IMAGES)
        for k in range(5)
    ]
    columns = ["filename", "class", "xmin", "ymin", "xmax", "ymax"]
    pd.DataFrame(rows, columns=columns).to_csv("many/boxes.csv", index=False)
    Path("many.yaml").write_text("runs: {many: {data: {folder: many}, baseline: {source: train}}}")
    command = [BIN / "snakemake", "--snakefile", HOME / "Snakefile", "--configfile", "many.yaml", "--dry-run"]
    start = time.perf_counter()
    output = subprocess.check_output([*command, "results/many/final_map.txt"], text=True)
    jobs = re.findall(r"^total +(\d+)", output, re.MULTILINE)[0]
    print(f"{CLASSES} classes: {jobs} jobs to the first decision, in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        time_planning()
        time_demo()
