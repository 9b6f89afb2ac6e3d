"""A finished run's wall time on more cores, from its jobs' times and their dependencies."""

import argparse
import heapq
import json
from pathlib import Path

import pandas as pd

from mocodet.jobs.cache import CACHE
from mocodet.jobs.spec import Spec


def jobs_of(run):
    """Each job's seconds and the files that it waits for, with the decision that lets it start."""
    targets = json.loads(Path(CACHE, "runs", f"{run}.json").read_bytes())["targets"]
    done = {stage: [file for file in files if Path(file).exists()] for stage, files in targets.items()}
    last = max(
        (int(stage[9:]) for stage, files in done.items() if stage.startswith("decision") and files), default=0
    )
    jobs = {}
    for stage, files in done.items():
        name, _, number = stage.rpartition("-")
        decision = int(number) - 1 if name in ("maps", "selection") else last if name == "refinement" else 0
        for file in map(Path, files):
            needs = Spec.read(file.parent).inputs.values()
            inputs = [
                own.format(label=file.stem, shard=file.stem) for need in needs for own in pd.Series(need)
            ]
            times = file.with_suffix(".tsv")
            seconds = pd.read_table(times)["s"].sum() if times.exists() else 1
            jobs[str(file)] = seconds, {*inputs, *done.get(f"decision-{decision}", [])}
    return {file: (seconds, inputs & set(jobs)) for file, (seconds, inputs) in jobs.items()}


def wall_seconds(jobs, cores):
    """Whenever a core is free, it takes the first job that is ready."""
    waiting, running, finished, now = dict(jobs), [], set(), 0
    while waiting or running:
        for file in [file for file, (_, inputs) in waiting.items() if inputs <= finished][
            : cores - len(running)
        ]:
            heapq.heappush(running, (now + waiting.pop(file)[0], file))
        now, file = heapq.heappop(running)
        finished.add(file)
    return now


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 8, 32])
    args = parser.parse_args()
    jobs = jobs_of(args.run)
    for cores in args.cores:
        print(f"{cores} cores: {wall_seconds(jobs, cores) / 60:.1f} min")


if __name__ == "__main__":
    main()
