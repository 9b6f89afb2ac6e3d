"""A run's `report.html`: one file, which needs nothing else."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from mocodet.core import hdf5
from mocodet.core.boxes import CORNERS
from mocodet.core.files import write_text
from mocodet.core.rows import Detections, Found
from mocodet.data.caltech import LABEL
from mocodet.data.caltech_results import read_results
from mocodet.data.images import load_image
from mocodet.features.tiles import Tile
from mocodet.features.working_size import picture_of
from mocodet.jobs.pictures import shard_files
from mocodet.metrics.by_class import as_text
from mocodet.metrics.caltech import standardised
from mocodet.metrics.rows import mean_figure
from mocodet.report import charts, pictures
from mocodet.report.advice import main_cause
from mocodet.report.gallery import Case, gallery
from mocodet.report.mistakes import Mistakes
from mocodet.workflow.delivery.conclusion import Conclusion
from mocodet.workflow.planning.index import read_summary

MAX_CLASSES = 40  # in charts, pictures and the confusion matrix; other tables have all
MAPS, TOPICS = 3, 12
IN_TOPIC = 0.05  # the least share for which a class is listed
UNUSED = 0.001  # LDA leaves a topic that it does not need with shares as even as this


def write_report(out: Path, done: Conclusion) -> None:
    templates = Environment(
        loader=PackageLoader("mocodet.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.do"],
    )
    templates.filters["figure"] = lambda value, form=".1f": "" if np.isnan(value) else format(value, form)
    page = templates.get_template("report.html").render(name=out.parent.name, done=done, report=Report(done))
    write_text(out, page)


class Report:
    """The sections that the template asks for."""

    def __init__(self, done: Conclusion) -> None:
        self._done, self._protocol = done, done.run.data.protocol
        self._files = [file for shard in done.plan.inputs.shards for file in shard_files(shard)]
        self._chain = done.chain
        self.means = {stage: mean_figure(own) for stage, own in done.figures.items()}
        self.data = read_summary(done.plan.inputs.dataset)
        self.mistakes = Mistakes.of(done.final, done.candidates, done.truths, self._chain.thresholds)
        self.cause = main_cause(self.mistakes, self._chain.labels)
        self.has_room_for_matrix = len(done.truths) <= MAX_CLASSES
        self.lacks_network = self._chain.kind == "dpm" and not done.run.learned.enabled

    def by_class(self) -> list[list[str]]:
        return as_text(self._done.by_class)

    def progress(self) -> str:
        training = [self._done.out_of_fold.get(stage, np.nan) for stage in self.means]
        return charts.progress(
            list(self.means), list(self.means.values()), training, self._done.protocol.measure
        )

    def curves(self) -> dict[str, str]:
        done = self._done
        detectors: dict[str, Found] = {"baseline": done.baseline, "final": done.final}
        detectors |= {
            Path(folder).name: self._rival(folder, scale) for folder, scale in done.run.report.rivals.items()
        }
        truths = dict(islice(done.truths.items(), MAX_CLASSES))
        return charts.curves(detectors, truths, int(done.tested.sum()), self._protocol)

    def reliability(self) -> str | None:
        return charts.reliability(self._done.final, self._done.truths, self._protocol)

    def gallery(self) -> Iterator[tuple[str, int, list[tuple[Case, str, str]]]]:
        for title, (count, cases) in self._shelves.items():
            yield (
                title,
                count,
                [(case, self._done.images.name[case.image], self._crop(case)) for case in cases],
            )

    def filters(self) -> Iterator[tuple[str, list[str]]]:
        for label, views in islice(self._chain.baseline.pictures(), MAX_CLASSES):
            yield label, list(map(pictures.drawing, views))

    def maps(self) -> Iterator[tuple[str, list[str]]]:
        """For the gallery's first cases: the tile, and the level that changed most, before and after."""
        firsts = (cases[0] for _, cases in self._shelves.values() if cases[0].label in self._chain.labels)
        places = dict.fromkeys((case.label, case.image, self._owner(case)) for case in firsts)
        for label, image, tile in islice(places, MAPS):
            whole = self._pixels(image)
            pixels, picture = tile.cut(whole), picture_of(whole, tile)
            before, after = (self._chain.tile_maps(picture, evolved)[label] for evolved in (False, True))
            changes = [
                np.abs(a - b.astype(int)).sum() for a, b in zip(after.levels, before.levels, strict=True)
            ]
            level, size = int(np.argmax(changes)), np.array(pixels.shape[:2])
            yield (
                label,
                [pictures.photograph(pixels), *pictures.heat([before, after], level, size)],
            )

    def selected(self) -> pd.DataFrame:
        """By source and order, the percentage of the features that the classes and folds selected."""
        counts: Counter[tuple[str, str]] = Counter()
        for file in self._done.plan.selections(self._done.outcome.kept):
            counts.update({(source, order): count for source, order, count in hdf5.load(file, "origins")})
        table = pd.DataFrame([(*key, 100 * count / counts.total()) for key, count in counts.items()])
        return table.pivot_table(2, 0, 1, sort=False) if counts else table

    def topics(self) -> list[list[tuple[str, float]]]:
        """The most probable classes of the topics that join several, if the detector uses topics."""
        if "topic-context" not in self._done.kept:
            return []
        topics, labels = hdf5.load(self._done.step_files["topic-context"], "model/topics"), self._chain.labels
        topics = topics[np.argsort(-np.sort(topics)[:, :-1].max(axis=1, initial=0))]
        topics = topics[np.ptp(topics, axis=1) > UNUSED]
        listed = ([(labels[k], own[k]) for k in np.argsort(-own)[:5] if own[k] >= IN_TOPIC] for own in topics)
        return [own for own in listed if len(own) > 1][:TOPICS]

    def costs(self) -> Iterator[tuple[str, int, float, float, float]]:
        """Each stage's jobs, their minutes, the largest one's memory and their files' size, in megabytes."""
        stages = {}
        for stage, outputs in self._done.plan.targets.items():
            if finished := tuple(file for file in outputs if file.exists() and _times(file).exists()):
                stages[finished] = stage
        for files in sorted(stages, key=lambda own: own[0].stat().st_mtime):
            jobs = pd.concat(pd.read_table(_times(file), na_values="-") for file in files)
            size = sum(file.stat().st_size for file in files) / 1e6
            yield stages[files], len(jobs), jobs["s"].sum() / 60, jobs["max_rss"].max(), size

    @cached_property
    def _shelves(self) -> dict[str, tuple[int, list[Case]]]:
        shelves = gallery(self._done.baseline, self._done.final, self._done.truths, self._protocol)
        return {title: (count, cases) for title, (count, cases) in shelves.items() if count}

    def _crop(self, case: Case) -> str:
        labelled = np.concatenate(
            [truth.box[truth.image == case.image] for truth in self._done.truths.values()]
        )
        return pictures.crop(self._pixels(case.image), case.box, case.right, labelled)

    def _pixels(self, image: int) -> np.ndarray:
        file = self._files[self._done.wholes.first_tile(image)]
        return load_image(file.path, file.upright)

    def _owner(self, case: Case) -> Tile:
        return next(tile for tile in self._done.wholes.tiles(case.image) if tile.owns(case.box[None])[0])

    def _rival(self, folder: str, height_scale: float) -> Found:
        images = self._done.images
        table = read_results(Path(folder), images.name[self._done.tested].tolist())
        numbers = pd.Index(images.name).get_indexer(table["image"])
        boxes = standardised(table[CORNERS].to_numpy(), height_scale)
        return {LABEL: Detections(numbers, table["score"].to_numpy(), boxes)[numbers >= 0]}


def _times(output: Path) -> Path:
    return output.with_suffix(".tsv")
