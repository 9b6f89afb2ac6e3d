"""The plan of a run: each stage's settings and the files that it needs, from the scan to the detector.

A path may hold `{label}` or `{shard}`, which a job fills from its wildcards.
"""

from dataclasses import dataclass
from typing import Any

from mocodet.errors import InputError
from mocodet.workflow.cache import CACHE, add_stage, as_json, slug, table_path, update
from mocodet.workflow.code import PACKAGE, code_digest
from mocodet.workflow.config import Run
from mocodet.workflow.inputs import prepare

BY_CLASS, BY_SHARD, WHOLE = "{label}.h5", "{shard}.h5", "all.h5"
SHARD_LIST = table_path("{shard}")

Need = str | list[str] | None


@dataclass(frozen=True)
class State:
    """The detector after some iterations."""

    scores: str  # by class
    step: str  # its detections and their out-of-fold mAP
    store: dict[str, Need]  # the features that it was built on
    models: list[str]  # by class, for each iteration


class Plan:
    """`targets` maps each stage's short name to its files; `stamp` changes whenever the plan does."""

    def __init__(self, name: str, run: Run) -> None:
        self.run, self.inputs = run, prepare(run.data, run.baseline, run.classes, run.folds, run.seed)
        self.targets: dict[str, list[str]] = {}
        self._learning = {"seed": run.seed, "folds": run.folds}
        self._labelled: dict[str, Need] = {"images": self.inputs.images, "boxes": self.inputs.training_boxes}
        self._baseline()
        self.states = [self._start()]
        self.decisions: list[str] = []
        for number in range(1, run.evolution.max_iterations + 1):
            self._iteration(number)
        self.endings = [self._ending(kept) for kept in range(len(self.states))]
        record = {
            "run": run,
            "inputs": self.inputs,
            "targets": self.targets,
            "code": code_digest(*PACKAGE.rglob("*.py")),
        }
        self.stamp = update(f"{CACHE}/runs/{name}.json", as_json(record).encode())

    def delivery(self, done: int, kept: int) -> dict[str, Need]:
        """What the results are made from, when `done` iterations ran and `kept` of them are kept."""
        *rescoring, detector = self.endings[kept]
        return {
            "steps": [self.baseline_step, *(state.step for state in self.states[: done + 1])],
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
        run, inputs = self.run, self.inputs
        settings = {"settings": run.scan, "labels": list(inputs.models)}
        self.scan = self._stage(
            "scan", BY_SHARD, settings, models=list(inputs.models.values()), images=SHARD_LIST
        )
        self.candidates = self._stage("candidates", BY_CLASS, {}, scan=self._all(self.scan))
        self.baseline_step = self._evaluate("baseline", None, candidates=self._all(self.candidates))

    def _start(self) -> State:
        run, shard = self.run, {"scan": self.scan, "images": SHARD_LIST}
        settings = {"settings": run.examples, "folds": run.folds}
        self.calibration = self._stage(
            "calibration", BY_CLASS, settings, candidates=self.candidates, **self._labelled
        )
        store: dict[str, Need] = {"candidates": self.candidates}
        if run.descriptors:
            store["descriptors"] = self._all(
                self._stage("descriptors", BY_SHARD, {"names": run.descriptors}, **shard)
            )
        self.start, name = self.calibration, "candidates"
        self.appearance: dict[str, Need] = {}
        if run.appearance.enabled:
            lists = [table_path(shard) for shard in self.inputs.training_shards]
            codebook = self._stage(
                "codebook", WHOLE, {"settings": run.appearance.codebook, "seed": run.seed}, images=lists
            )
            fisher = self._all(self._stage("fisher", BY_SHARD, {}, codebook=codebook, **shard))
            settings = {"l2": run.appearance.scene_l2, "folds": run.folds}
            scenes = self._stage("scenes", WHOLE, settings, fisher=fisher, **self._labelled)
            needs = {
                "candidates": self.candidates,
                "calibration": self.calibration,
                "fisher": fisher,
                "scenes": scenes,
                "descriptors": store.get("descriptors"),
            }
            self.start = self._stage(
                "appearance", BY_CLASS, {"settings": run.appearance, "folds": run.folds}, **needs
            )
            store["appearance"], name = self.start, "appearance"
            self.appearance = {"codebook": codebook, "scenes": scenes, "appearance": self._all(self.start)}
        return State(self.start, self._evaluate(name, self.start), store, [])

    def _iteration(self, number: int) -> None:
        run, previous, suffix = self.run, self.states[-1], f"-{number}"
        store, moco = dict(self.states[0].store), {"settings": run.moco, "seed": run.seed}
        if "final" in run.maps.use:
            needs = {
                "scan": self._all(self.scan),
                "calibration": self.calibration,
                "previous": previous.scores,
            }
            maps = self._stage("maps", BY_CLASS, {"lattice": run.maps.lattice}, suffix, **needs)
            store["final_map"] = self._stage(
                "store", BY_CLASS, moco, suffix, maps=maps, candidates=self.candidates
            )
        if "parts" in run.maps.use:
            changes = previous.scores if run.maps.evolve_parts and number > 1 else None
            settings = moco | {"lattice": run.scan.part_lattice}
            store["part_maps"] = self._stage(
                "part-store", BY_CLASS, settings, suffix, scan=self._all(self.scan), previous=changes
            )

        shared = store | {"calibration": self.calibration, "start": self.start}
        learning = self._learning | {"iteration": number}
        settings = learning | {"settings": run.selection, "components": self.inputs.components}
        selection = self._stage("selection", BY_CLASS, settings, suffix, **shared)
        settings = {"seed": run.seed, "settings": run.components, "evolve_parts": run.maps.evolve_parts}
        components = self._stage("components", BY_CLASS, settings, suffix, selection=selection, **shared)
        needs = {"candidates": self.candidates, "calibration": self.calibration, "previous": previous.scores}
        fusion = self._stage(
            "fusion", BY_CLASS, {"settings": run.fusion}, suffix, components=components, **needs
        )
        self.states.append(
            State(fusion, self._evaluate(f"iteration-{number}", fusion), store, [*previous.models, fusion])
        )

        needs = {"steps": [state.step for state in self.states], "earlier": self.decisions[-1:]}
        self.decisions.append(
            self._stage("decision", "decision.json", {"settings": run.evolution}, suffix, **needs)
        )

    def _ending(self, kept: int) -> list[str]:
        """The steps that follow iteration `kept`, then the detector."""
        run, state, suffix = self.run, self.states[kept], f"-{kept}"
        steps, refinement, gate = [state.step], None, {"optional": run.drop_unhelpful}
        if run.refinement.enabled:
            needs = state.store | self._labelled | {"calibration": self.calibration, "previous": state.scores}
            refinement = self._stage(
                "refinement", BY_CLASS, {"settings": run.refinement, "folds": run.folds}, suffix, **needs
            )
            steps.append(
                self._evaluate(
                    "refinement", refinement, suffix, rival=state.step if run.drop_unhelpful else None
                )
            )
        for stage, settings in (("class-context", run.class_context), ("topic-context", run.topic_context)):
            if settings.enabled:
                arguments = self._learning | gate | {"settings": settings, "protocol": run.data.protocol}
                steps.append(
                    self._stage(stage, WHOLE, arguments, suffix, previous=steps[-1], **self._labelled)
                )
        detector = self._stage(
            "detector",
            WHOLE,
            {
                "labels": self.inputs.labels,
                "scan": run.scan,
                "descriptors": run.descriptors,
                "suppression": run.suppression,
            },
            suffix,
            models=[self.inputs.models[label] for label in self.inputs.labels],
            calibration=self._all(self.calibration),
            iterations=[file for models in state.models for file in self._all(models)],
            refinement=refinement and self._all(refinement),
            steps=steps[1:],
            **self.appearance,
        )
        return [*steps[1:], detector]

    def _evaluate(self, name: str, scores: str | None, suffix: str = "", **needs: Need) -> str:
        arguments = {"name": name, "labels": self.inputs.labels, "protocol": self.run.data.protocol}
        if scores:
            arguments["suppression"] = self.run.suppression
            needs |= {
                "scores": self._all(scores),
                "candidates": self._all(self.candidates),
                "calibration": self._all(self.calibration),
            }
        return self._stage("evaluation", WHOLE, arguments, f"-{name}{suffix}", **needs, **self._labelled)

    def _stage(
        self, stage: str, file: str, arguments: dict[str, Any], suffix: str = "", /, **needs: Need
    ) -> str:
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
