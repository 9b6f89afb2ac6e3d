"""One iteration of Algorithm 1. `plan` and `apply` take the same steps: over all images, and in one."""

from dataclasses import dataclass, replace
from pathlib import Path

from mocodet.baselines.protocol import FINAL_MAP, PART_MAPS
from mocodet.core.errors import InputError
from mocodet.evolve.components import ComponentSettings, ComponentsJob, evolved_scores
from mocodet.evolve.decision import EvolutionSettings
from mocodet.evolve.fusion import Evolved, FusionJob, FusionSettings
from mocodet.evolve.maps import MapSettings, MapsJob, PartStoreJob, StoreJob, read_map
from mocodet.evolve.selection import SelectionJob, SelectionSettings
from mocodet.evolve.store import DRAWN_MAP, Block, Store
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.settings import Lattice, MocoSettings
from mocodet.stages.draft import Draft
from mocodet.stages.evaluation import evaluated
from mocodet.stages.image import ImageState
from mocodet.stages.stage import Stage

MAP_NAMES = {"final": FINAL_MAP, "drawn": DRAWN_MAP, "parts": PART_MAPS}  # from the config's words


@dataclass(frozen=True)
class Iteration(Stage):
    classes: dict[str, Evolved]

    repeats = True
    sections = {
        "maps": (MapSettings, MapSettings()),
        "moco": (MocoSettings, MocoSettings()),
        "selection": (SelectionSettings, SelectionSettings()),
        "components": (ComponentSettings, ComponentSettings()),
        "fusion": (FusionSettings, FusionSettings()),
        "evolution": (EvolutionSettings, EvolutionSettings()),
    }

    @classmethod
    def check(cls, run: RunSettings) -> None:
        use = run.maps.use
        if use is not None and run.maps.evolve_parts and "parts" not in use:
            raise ValueError("maps.evolve_parts needs parts in maps.use")
        if {"final", "drawn"} <= set(use or ()):
            raise ValueError("maps.use takes final or drawn, not both")
        if run.scan.fast and run.maps.need_the_baselines:
            raise ValueError("with scan.fast, maps.use can only be [drawn] or [], and no parts can evolve")

    @classmethod
    def plan(cls, plan: Planner, before: Draft) -> Draft:
        run, number = plan.run, before.iterations + 1
        draft = before.with_features(**_plan_context(plan, before))
        shared: dict = draft.features | {
            "calibration": before.calibration,
            "start": before.start,
            "seed": run.seed,
        }
        selection = plan.add(
            SelectionJob(settings=run.selection, iteration=number, folds=run.folds, **shared)
        )
        components = plan.add(
            ComponentsJob(
                selection=selection, settings=run.components, evolve_parts=run.maps.evolve_parts, **shared
            )
        )
        fusion = plan.add(
            FusionJob(
                components=components,
                previous=before.scores,
                candidates=before.candidates,
                calibration=before.calibration,
                settings=run.fusion,
            )
        )
        draft = replace(draft, scores=fusion, iterations=number).with_stage(cls, {"classes": fusion})
        return evaluated(plan, draft, "iteration")

    def apply(self, image: ImageState) -> None:
        for label, state in image.classes.items():
            model, candidates = self.classes[label], state.candidates
            state.context = [
                Block(name, moco.encode(read_map(name, state, moco.lattice), candidates.mirrored), moco)
                for name, moco in model.mocos.items()
            ]
            store = Store(state.blocks + state.context)
            evolved, state.part_changes = evolved_scores(
                model.detectors, store, candidates.component, state.start, state.fold
            )
            state.score = model.fuse(evolved, state.score, candidates.component, state.fold)

    @property
    def maps(self) -> set[str]:
        return {name for model in self.classes.values() for name in model.mocos}


def _plan_context(plan: Planner, before: Draft) -> dict[str, Path]:
    """The MOCO features of the latest detector's maps."""
    run, scan, names = plan.run, plan.all(before.scan), _maps_to_read(plan.run, before)
    context, lattice = {}, run.maps.lattice
    lattice = Lattice(**lattice.model_dump() | {"levels": min(lattice.levels, before.source.levels)})
    for name in names - {PART_MAPS}:  # the final map or the drawn one
        maps = plan.add(
            MapsJob(
                scan=scan,
                calibration=before.calibration,
                previous=before.scores,
                map_name=name,
                lattice=lattice,
            )
        )
        context["store"] = plan.add(
            StoreJob(maps=maps, candidates=before.candidates, settings=run.moco, seed=run.seed)
        )
    if PART_MAPS in names & before.maps:
        previous = before.scores if run.maps.evolve_parts and before.iterations else None
        context["part_store"] = plan.add(
            PartStoreJob(
                scan=scan, previous=previous, lattice=run.scan.part_lattice, settings=run.moco, seed=run.seed
            )
        )
    return context


def _maps_to_read(run: RunSettings, draft: Draft) -> set[str]:
    if run.maps.need_the_baselines and not draft.maps:
        raise InputError("config: this baseline has no maps of its own; maps.use can only be [drawn] or []")
    if run.maps.use is not None:
        return {MAP_NAMES[word] for word in run.maps.use}
    reads_own = run.maps.read_the_baselines(draft.source.memorised and run.examples.hide_memorised)
    return set(draft.maps) if draft.maps and reads_own else {DRAWN_MAP}
