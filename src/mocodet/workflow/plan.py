"""The plan of a run: each stage's settings and the files that it needs, from the scan to the detector.

A path may hold `{label}` or `{shard}`, which a job fills from its wildcards.
"""

from dataclasses import dataclass
from typing import Any

from mocodet.errors import InputError
from mocodet.workflow.cache import CACHE, add_stage, as_json, slug, update
from mocodet.workflow.code import PACKAGE, code_digest
from mocodet.workflow.config import Run
from mocodet.workflow.inputs import prepare

BY_CLASS, BY_SHARD, WHOLE = "{label}.h5", "{shard}.h5", "all.h5"

Needs = dict[str, str | list[str] | None]


@dataclass(frozen=True)
class State:
    """The detector after some iterations."""

    scores: str  # by class
    step: str  # its detections and their out-of-fold mAP
    store: Needs  # the features that it was built on


class Plan:
    """`targets` maps each stage's short name to its files; `stamp` changes whenever the plan does."""

    def __init__(self, name: str, run: Run) -> None:
        self.run, self.inputs = run, prepare(run.data, run.baseline, run.classes, run.folds, run.seed)
        self.targets: dict[str, list[str]] = {}
        self.decisions: list[str] = []
        self._labelled: Needs = {"images": self.inputs.images, "boxes": self.inputs.training_boxes}
        self._baseline()
        self.states = [self._start()]
        for number in range(1, run.evolution.max_iterations + 1):
            self._iteration(number)
        self.endings = [self._ending(kept) for kept in range(len(self.states))]
        code = code_digest(*PACKAGE.rglob("*.py"))
        record = {"run": run, "inputs": self.inputs, "targets": self.targets, "code": code}
        self.stamp = update(f"{CACHE}/runs/{name}.json", as_json(record).encode())

    def delivery(self, done: int, kept: int) -> Needs:
        """What the results are made from, when `done` iterations ran and `kept` of them are kept."""
        *rescoring, detector = self.endings[kept]
        steps = [
            self.step("baseline"),
            self.step("candidates"),
            *(state.step for state in self.states[: done + 1]),
        ]
        return {
            "steps": list(dict.fromkeys(steps)),
            "rescoring": rescoring,
            "last": (rescoring or [self.states[kept].step])[-1],
            "detector": detector,
            "images": self.inputs.images,
            "boxes": self.inputs.test_boxes,
        }

    def step(self, name: str) -> str:
        """The file of a step that no decision comes before, such as `baseline` or `iteration-1`."""
        if f"evaluation-{name}" not in self.targets:
            raise InputError(f"config: a table asks for the stage {name!r}, which its run does not have")
        return self.targets[f"evaluation-{name}"][0]

    def _baseline(self) -> None:
        run, models = self.run, self.inputs.models
        self.scan = self._stage(
            "scan", BY_SHARD, {"models": list(models.values())}, settings=run.scan, labels=list(models)
        )
        self.candidates = self._stage("candidates", BY_CLASS, {"scan": self._all(self.scan)})
        self._evaluate("baseline", {})
        needs = self._labelled | {"candidates": self.candidates}
        self.calibration = self._stage("calibration", BY_CLASS, needs, settings=run.examples, folds=run.folds)

    def _start(self) -> State:
        run = self.run
        store: Needs = {"candidates": self.candidates}
        self.appearance: Needs = {}
        if run.descriptors:
            store["descriptors"] = self._all(
                self._stage("descriptors", BY_SHARD, {"scan": self.scan}, names=run.descriptors)
            )
        step = self._evaluate_scores("candidates", self.calibration)
        if not run.appearance.enabled:
            return State(self.calibration, step, store)

        shards = self.inputs.training_shards
        codebook = self._stage(
            "codebook", WHOLE, {}, settings=run.appearance.codebook, seed=run.seed, shards=shards
        )
        fisher = self._all(self._stage("fisher", BY_SHARD, {"scan": self.scan, "codebook": codebook}))
        scenes = self._stage(
            "scenes", WHOLE, self._labelled | {"fisher": fisher}, l2=run.appearance.scene_l2, folds=run.folds
        )
        needs: Needs = {**store, "calibration": self.calibration, "fisher": fisher, "scenes": scenes}
        scores = self._stage("appearance", BY_CLASS, needs, settings=run.appearance, folds=run.folds)
        self.appearance = {"codebook": codebook, "scenes": scenes, "appearance": self._all(scores)}
        return State(scores, self._evaluate_scores("appearance", scores), store | {"appearance": scores})

    def _iteration(self, number: int) -> None:
        run, start, suffix = self.run, self.states[0], f"-{number}"
        store = start.store | self._context(number)
        needs = store | {"calibration": self.calibration, "start": start.scores}
        shape = {"folds": run.folds, "components": self.inputs.components}
        needs["selection"] = self._stage(
            "selection",
            BY_CLASS,
            needs,
            suffix,
            settings=run.selection,
            seed=run.seed,
            iteration=number,
            **shape,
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

        needs = {"steps": [state.step for state in self.states], "earlier": self.decisions[-1:]}
        self.decisions.append(self._stage("decision", "decision.json", needs, suffix, settings=run.evolution))

    def _context(self, number: int) -> Needs:
        """The MOCO features of the latest detector's maps."""
        run, suffix = self.run, f"-{number}"
        scan: Needs = {"scan": self._all(self.scan)}
        blocks: Needs = {}
        if "final" in run.maps.use:
            maps = self._stage("maps", BY_CLASS, scan | self._latest(), suffix, lattice=run.maps.lattice)
            needs: Needs = {"maps": maps, "candidates": self.candidates}
            blocks["final_map"] = self._stage(
                "store", BY_CLASS, needs, suffix, settings=run.moco, seed=run.seed
            )
        if "parts" in run.maps.use:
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
        run, state, suffix = self.run, self.states[kept], f"-{kept}"
        steps, refinement = [state.step], None
        if run.refinement.enabled:
            needs = state.store | self._labelled | {"calibration": self.calibration, "previous": state.scores}
            refinement = self._stage(
                "refinement", BY_CLASS, needs, suffix, settings=run.refinement, folds=run.folds
            )
            rival = state.step if run.drop_unhelpful else None
            steps.append(self._evaluate_scores("refinement", refinement, suffix, rival))
        shared = {
            "seed": run.seed,
            "folds": run.folds,
            "optional": run.drop_unhelpful,
            "protocol": run.data.protocol,
        }
        for stage, settings in (("class-context", run.class_context), ("topic-context", run.topic_context)):
            if settings.enabled:
                needs = self._labelled | {"previous": steps[-1]}
                steps.append(self._stage(stage, WHOLE, needs, suffix, settings=settings, **shared))

        needs = self.appearance | {
            "models": [self.inputs.models[label] for label in self.inputs.labels],
            "calibration": self._all(self.calibration),
            "iterations": [file for state in self.states[1 : kept + 1] for file in self._all(state.scores)],
            "refinement": refinement and self._all(refinement),
            "steps": steps[1:],
        }
        fixed = {"scan": run.scan, "descriptors": run.descriptors, "suppression": run.suppression}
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

    def _stage(self, stage: str, file: str, needs: Needs, suffix: str = "", /, **arguments: Any) -> str:
        """Register a stage's folder, and return the path of its output."""
        spec = {"arguments": arguments, "needs": {key: need for key, need in needs.items() if need}}
        if file == BY_CLASS:
            spec["labels"] = {slug(label): label for label in self.inputs.models}
        path = f"{add_stage(stage, spec)}/{file}"
        self.targets[stage + suffix] = self._all(path)
        return path

    def _all(self, path: str) -> list[str]:
        """A stage's file for every class or shard."""
        if path.endswith(BY_SHARD):
            return [path.format(shard=shard) for shard in self.inputs.shards]
        return list(dict.fromkeys(path.format(label=slug(label)) for label in self.inputs.labels))
