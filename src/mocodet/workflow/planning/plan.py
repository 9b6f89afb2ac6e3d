"""The plan of a run: every job that it may need, from the baseline to the detector."""

from pathlib import Path

from mocodet.core.errors import InputError
from mocodet.evolve.decision import PLAIN, DecisionJob
from mocodet.jobs.cache import digests_in, update
from mocodet.jobs.planner import Planner
from mocodet.jobs.run import RunSettings
from mocodet.stages.draft import Draft
from mocodet.stages.order import STAGES
from mocodet.workflow.assembly import plan_detector
from mocodet.workflow.code import package_digest
from mocodet.workflow.planning.inputs import prepare
from mocodet.workflow.planning.record import Ending, Record, record_path
from mocodet.workflow.planning.sources import source_of


class Plan:
    """How many iterations will be kept is not known yet, so there is an ending for each number."""

    def __init__(self, run: RunSettings) -> None:
        stages = list(STAGES.values())
        loop = next(k for k, stage in enumerate(stages) if stage.repeats)
        opening, iteration, self._finishing = stages[:loop], stages[loop], stages[loop + 1 :]

        source = source_of(run)
        self.planner = plan = Planner(run, prepare(run, source))
        self._models = source.fit(plan)
        draft = Draft(source, source.scan(plan, self._models), frozenset(source.maps(plan)))

        self._drafts: dict[int, Draft] = {}  # by the iterations that they have
        for stage in opening:
            before, draft = draft, stage.plan(plan.within("iteration-0"), draft)
            if stage.on_trial and run.drop_unhelpful and draft is not before:
                self._drafts.setdefault(PLAIN, before)
        self._drafts[0] = draft

        self._decisions: list[Path] = []
        numbers = range(1, run.evolution.max_iterations + 1)
        for number in numbers:
            self._drafts[number] = iteration.plan(self._within(number), self._drafts[number - 1])
            self._decide(number)
        if not numbers and PLAIN in self._drafts:
            self._decide(0)

        endings = {kept: self._finish(kept) for kept in self._drafts}
        self.record = Record(
            run=run.model_dump(mode="json"),
            inputs=plan.inputs,
            memorised=source.memorised and run.examples.hide_memorised,
            targets={name: target.files for name, target in plan.targets.items()},
            links={name: target.link for name, target in plan.targets.items()},
            jobs=plan.job_counts(),
            opening=list(draft.steps),
            iterations=[self._drafts[number].steps[-1] for number in numbers],
            decisions=self._decisions,
            endings=endings,
            uses=sorted(digests_in(str([spec.inputs for spec in plan.specs.values()]))),
            code=package_digest(),
        )

    def save(self, name: str) -> Path:
        return update(record_path(name), self.record.model_dump_json(indent=1).encode())

    def step(self, name: str) -> Path:
        """The file of a step that no decision comes before, such as `baseline` or `iteration-1`."""
        if f"evaluation-{name}" not in self.record.targets:
            raise InputError(f"config: a table asks for the stage {name!r}, which its run does not have")
        return self.record.targets[f"evaluation-{name}"][0]

    def _within(self, iteration: int) -> Planner:
        return self.planner.within(f"iteration-{iteration}", f"-{iteration}")

    def _decide(self, done: int) -> None:
        run, plain = self.planner.run, self._drafts.get(PLAIN)
        job = DecisionJob(
            evaluation=[self._drafts[number].steps[-1] for number in range(done + 1)],
            plain=plain.steps[-1] if plain else None,
            earlier=self._decisions[-1] if self._decisions else None,
            settings=run.evolution,
            protocol=run.data.protocol,
        )
        self._decisions.append(self._within(done).add(job))

    def _finish(self, kept: int) -> Ending:
        plan, draft = (
            self.planner.within("finish", "-plain" if kept == PLAIN else f"-{kept}"),
            self._drafts[kept],
        )
        earlier = set(plan.targets)
        for stage in self._finishing:
            draft = stage.plan(plan, draft)
        detector = plan_detector(plan, draft, self._models)
        own = [name for name in plan.targets if name not in earlier]
        return Ending(steps=list(draft.steps), detector=detector, stages=own)
