"""The plan of a run: each stage's settings and the files that it needs, from the scan to the detector."""

from dataclasses import dataclass
from typing import Any

from mocodet.core.errors import InputError
from mocodet.evolve.convergence import PLAIN
from mocodet.features.backbone.weights import Weights
from mocodet.features.working_size import WorkingSize
from mocodet.jobs.cache import CACHE, as_json, update
from mocodet.stages.appearance import SCALE
from mocodet.workflow.code import PACKAGE, code_digest
from mocodet.workflow.config import Run
from mocodet.workflow.planning.inputs import prepare
from mocodet.workflow.stages import BY_CLASS, BY_SHARD, WHOLE, Needs, Stages


@dataclass(frozen=True)
class State:
    """The detector after some iterations."""

    scores: str  # by class
    step: str  # its detections and their out-of-fold figure
    store: Needs  # the features that it was built on


class Plan(Stages):
    """`stamp` is a file that changes whenever the plan does."""

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(prepare(run))
        self.run = run
        self.working = None if self.inputs.working == WorkingSize() else self.inputs.working
        self.decisions: list[str] = []
        self._labelled: Needs = {"images": self.inputs.images, "boxes": self.inputs.training_boxes}
        self.models = self._train() if run.architecture else self.inputs.models
        self.scan = self._take() if self.inputs.detections else self._scan()
        self.learned: Needs = {}
        if run.learned.enabled:
            self._learn()
        self._calibrate()
        self.plain = self._plain()
        self.appearance: Needs = {}
        self.states = [self._appearance() if run.appearance.enabled else self.plain]
        self._optional = run.appearance.enabled and run.drop_unhelpful
        for number in range(1, run.evolution.max_iterations + 1):
            self._iteration(number)
        if self._optional and not self.decisions:
            self._decide()
        self.endings = {kept: self._ending(kept) for kept in range(PLAIN * self._optional, len(self.states))}
        code = code_digest(*PACKAGE.glob("*.py"), *PACKAGE.glob("workflow/**/*.py"))
        record = {"run": run, "inputs": self.inputs, "targets": self.targets, "code": code}
        self.stamp = update(f"{CACHE}/runs/{name}.json", as_json(record).encode())

    def delivery(self, done: int, kept: int) -> Needs:
        """What the results are made from, when `done` iterations ran and `kept` of them are kept."""
        *rescoring, last, detector = self.endings[kept]
        steps = [self.step("baseline"), *(state.step for state in [self.plain, *self.states[: done + 1]])]
        return {
            "steps": list(dict.fromkeys(steps + rescoring)),
            "last": last,
            "detector": detector,
            "decisions": self.decisions[:done],
            "selections": self.targets.get(f"selection-{max(kept, 1)}", []),
            "images": self.inputs.images,
            "boxes": self.inputs.test_boxes,
        }

    def step(self, name: str) -> str:
        """The file of a step that no decision comes before, such as `baseline` or `iteration-1`."""
        if f"evaluation-{name}" not in self.targets:
            raise InputError(f"config: a table asks for the stage {name!r}, which its run does not have")
        return self.targets[f"evaluation-{name}"][0]

    def _train(self) -> dict[str, str]:
        run, inputs = self.run, self.inputs
        data: Needs = {"images": inputs.training_images, "boxes": inputs.training_boxes}
        shared = {"shards": list(inputs.training_shards), "working": inputs.working, "seed": run.seed}
        shared["settings"] = run.training
        stage = self._stage("roots", BY_CLASS, data, architecture=run.architecture, **shared)
        if run.architecture and (parts := run.architecture.parts):
            stage = self._stage("parts", BY_CLASS, data | {"previous": stage}, parts=parts, **shared)
        stage = self._stage("model", BY_CLASS, data | {"previous": stage}, folds=run.folds, **shared)
        return dict(zip(inputs.labels, self._all(stage), strict=True))

    def _scan(self) -> str:
        return self._stage(
            "scan",
            BY_SHARD,
            {"models": list(self.models.values())},
            settings=self.run.scanning,
            labels=list(self.models),
            folds=self.inputs.training_shards if self.run.architecture else None,
            working=self.working,
        )

    def _take(self) -> str:
        needs: Needs = {"detections": self.inputs.detections, "images": self.inputs.images}
        return self._stage("taken", BY_SHARD, needs, labels=self.inputs.labels, spans=self.inputs.spans)

    def _learn(self) -> None:
        """The widened candidates, with their features, take the place of the scan's."""
        run = self.run
        whitening = self._stage(
            "whitening",
            WHOLE,
            {},
            weights=Weights.find(run.learned.backbone),
            megapixels=run.learned.megapixels,
            channels=run.learned.channels,
            seed=run.seed,
            shards=list(self.inputs.training_shards),
            working=self.working,
        )
        embedding = self._stage("embedding", BY_SHARD, {"whitening": whitening}, working=self.working)
        self.learned = {
            "whitening": whitening,
            "scenes": self._scenes(embedding, run.learned.scene_l2, scale=1),
        }
        needs: Needs = {
            "scan": self.scan,
            "embedding": embedding,
            "scenes": self.learned["scenes"],
            "images": self.inputs.images,
        }
        self.scan = self._stage(
            "pooling", BY_SHARD, needs, settings=run.learned.borrowing, spans=self.inputs.spans
        )

    def _calibrate(self) -> None:
        run = self.run
        self.candidates = self._stage("candidates", BY_CLASS, {"scan": self._all(self.scan)})
        self._evaluate("baseline", {})
        self.calibration = self._stage(
            "calibration",
            BY_CLASS,
            self._labelled | {"candidates": self.candidates},
            settings=run.examples.model_copy(update={"hide_memorised": run.hides_memorised}),
            folds=run.folds,
            cross_fitted=bool(run.architecture),
            suppressed=bool(self.inputs.detections),
        )

    def _plain(self) -> State:
        store: Needs = {
            "candidates": self.candidates,
            "learned": self._all(self.scan) if self.learned else None,
        }
        if names := self.run.descriptors:
            rows = self._stage(
                "descriptors", BY_SHARD, {"scan": self.scan}, names=names, working=self.working
            )
            store["descriptors"] = self._all(rows)
        return State(self.calibration, self._evaluate_scores("candidates", self.calibration), store)

    def _appearance(self) -> State:
        run, store = self.run, self.plain.store
        needs: Needs = {**store, "calibration": self.calibration, "scenes": self.learned.get("scenes")}
        settings = run.appearance
        if self.learned:
            settings = settings.model_copy(update={"box_l2": run.learned.box_l2})
        else:
            images = {"shards": list(self.inputs.training_shards), "working": self.working}
            codebook = self._stage(
                "codebook", WHOLE, {}, settings=run.appearance.codebook, seed=run.seed, **images
            )
            fisher = self._stage(
                "fisher", BY_SHARD, {"scan": self.scan, "codebook": codebook}, working=self.working
            )
            needs |= {
                "fisher": self._all(fisher),
                "scenes": self._scenes(fisher, run.appearance.scene_l2, SCALE),
            }
            self.appearance = {"codebook": codebook, "scenes": needs["scenes"]}
        scores = self._stage("appearance", BY_CLASS, needs, settings=settings, folds=run.folds)
        self.appearance["appearance"] = self._all(scores)
        return State(scores, self._evaluate_scores("appearance", scores), store | {"appearance": scores})

    def _scenes(self, vectors: str, l2: float, scale: float) -> str:
        needs = self._labelled | {"shards": self._all(vectors)}
        return self._stage(
            "scenes", WHOLE, needs, labels=self.inputs.scanned, l2=l2, scale=scale, folds=self.run.folds
        )

    def _iteration(self, number: int) -> None:
        run, start, suffix = self.run, self.states[0], f"-{number}"
        store = start.store | self._context(number)
        needs = store | {"calibration": self.calibration, "start": start.scores}
        needs["selection"] = self._stage(
            "selection",
            BY_CLASS,
            needs,
            suffix,
            settings=run.selection,
            seed=run.seed,
            iteration=number,
            folds=run.folds,
        )
        components = self._stage(
            "components",
            BY_CLASS,
            needs,
            suffix,
            settings=run.components,
            seed=run.seed,
            evolve_parts=run.maps.evolve_parts,
        )
        needs = self._latest() | {"candidates": self.candidates, "components": components}
        fusion = self._stage("fusion", BY_CLASS, needs, suffix, settings=run.fusion)
        self.states.append(State(fusion, self._evaluate_scores(f"iteration-{number}", fusion), store))
        self._decide()

    def _decide(self) -> None:
        needs: Needs = {
            "steps": [state.step for state in self.states],
            "plain": self.plain.step if self._optional else None,
            "earlier": self.decisions[-1:],
        }
        suffix = f"-{len(self.states) - 1}"
        rule = {"settings": self.run.evolution, "protocol": self.run.data.protocol}
        self.decisions.append(self._stage("decision", "decision.json", needs, suffix, **rule))

    def _context(self, number: int) -> Needs:
        """The MOCO features of the latest detector's maps."""
        run, suffix = self.run, f"-{number}"
        scan: Needs = {"scan": self._all(self.scan)}
        blocks: Needs = {}
        for name in {"final", "drawn"} & set(run.map_names):  # at most one
            options = {"lattice": run.maps.lattice, "drawn": name == "drawn"}
            maps = self._stage("maps", BY_CLASS, scan | self._latest(), suffix, **options)
            needs: Needs = {"maps": maps, "candidates": self.candidates}
            blocks[f"{name}_map"] = self._stage(
                "store", BY_CLASS, needs, suffix, settings=run.moco, seed=run.seed
            )
        if "parts" in run.map_names and self.inputs.has_parts:
            needs = scan | {
                "previous": self.states[-1].scores if run.maps.evolve_parts and number > 1 else None
            }
            blocks["part_maps"] = self._stage(
                "part-store",
                BY_CLASS,
                needs,
                suffix,
                settings=run.moco,
                seed=run.seed,
                lattice=run.scan.part_lattice,
            )
        return blocks

    def _latest(self) -> Needs:
        return {"calibration": self.calibration, "previous": self.states[-1].scores}

    def _ending(self, kept: int) -> list[str]:
        """The steps that follow iteration `kept`, then the detector."""
        run = self.run
        state, suffix = (self.plain, "-plain") if kept == PLAIN else (self.states[kept], f"-{kept}")
        steps, refinement = [state.step], None
        if run.refinement.enabled:
            needs = state.store | self._labelled | {"calibration": self.calibration, "previous": state.scores}
            settings = run.refinement.model_copy(
                update={"l2": run.learned.refinement_l2} if self.learned else {}
            )
            refinement = self._stage(
                "refinement", BY_CLASS, needs, suffix, settings=settings, folds=run.folds
            )
            rival = state.step if run.drop_unhelpful else None
            steps.append(self._evaluate_scores("refinement", refinement, suffix, rival))

        def rescore(stage: str, **arguments: Any) -> None:
            needs = self._labelled | {"previous": steps[-1]}
            steps.append(self._stage(stage, WHOLE, needs, suffix, folds=run.folds, **arguments))

        trial = {"optional": run.drop_unhelpful, "protocol": run.data.protocol}
        if run.class_context.enabled:
            rescore("class-context", settings=run.class_context, **trial)
        if run.topic_context.enabled:
            rescore("topic-context", settings=run.topic_context, seed=run.seed, **trial)
        rescore("probability")

        needs = (
            self.learned
            | ({} if kept == PLAIN else self.appearance)
            | {
                "models": [file for label, file in self.models.items() if label in self.inputs.labels],
                "calibration": self._all(self.calibration),
                "iterations": [
                    file for state in self.states[1 : kept + 1] for file in self._all(state.scores)
                ],
                "refinement": refinement and self._all(refinement),
                "steps": steps[1:],
            }
        )
        fixed = {"scan": run.scanning, "descriptors": run.descriptors, "suppression": run.suppression}
        fixed |= {
            "working": self.inputs.working,
            "borrowing": run.learned.borrowing if self.learned else None,
        }
        return [*steps[1:], self._stage("detector", WHOLE, needs, suffix, labels=self.inputs.labels, **fixed)]

    def _evaluate_scores(self, name: str, scores: str, suffix: str = "", rival: str | None = None) -> str:
        needs: Needs = {
            "scores": self._all(scores),
            "calibration": self._all(self.calibration),
            "rival": rival,
        }
        return self._evaluate(name, needs, suffix, suppression=self.run.suppression)

    def _evaluate(self, name: str, needs: Needs, suffix: str = "", **arguments: Any) -> str:
        needs = needs | self._labelled | {"candidates": self._all(self.candidates)}
        arguments |= {"name": name, "labels": self.inputs.labels, "protocol": self.run.data.protocol}
        return self._stage("evaluation", WHOLE, needs, f"-{name}{suffix}", **arguments)
