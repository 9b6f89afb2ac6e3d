"""The share of a run that is done and the time that is left, from the events of its jobs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from mocodet.evolve.decision import Decision, DecisionJob
from mocodet.jobs.events import Event
from mocodet.workflow.assembly import DetectorJob
from mocodet.workflow.estimate import REST
from mocodet.workflow.planning.record import Record

RESERVE = 0.5  # the iterations to expect beyond those that are certain
TRUST = 0.1  # once this share of the work is done, the pace so far counts as much as the expected one


class Forecast:
    """`seconds` is the expected wall time of each costly rule, and of the REST, in a run from scratch.

    The number of iterations is not known beforehand. One more raises the time that is left and slows
    the share down, but the share never falls.
    """

    def __init__(self, seconds: Mapping[str, float], plan: Record) -> None:
        self.share = 0.0
        self.stages = {  # by folder; of the stages that share one, the first
            file.parent: plan.links[name] for name, files in reversed(plan.targets.items()) for file in files
        }
        self._seconds, self._plan = seconds, plan

        first = _files_in(plan, "baseline", "iteration-0", "iteration-1")
        ending = plan.endings[max(plan.endings)].stages
        self._iteration = self._jobs(_files_in(plan, "iteration-2") - first)
        self._ending = self._jobs(file for stage in ending for file in plan.targets[stage])
        usual = self._jobs(first) + self._ending
        self._each = {  # seconds for one job
            rule: seconds.get(rule, 0) / max(usual[rule] + RESERVE * self._iteration[rule], 1)
            for rule in {*seconds, REST}
        }

        self._left = dict.fromkeys(self._each, 0.0)  # jobs
        self._shares: dict[str, float] = {}  # of each job that has started, by its output
        self._is_open = False  # whether Snakemake has yet to learn what follows a decision
        self._worked = 0.0  # in expected seconds
        self._estimate, self._estimated_at = 0.0, 0.0

    def note(self, event: Event, now: float) -> None:
        """`now` is in seconds since the start."""
        if event.kind == "planned":
            self._plan_jobs(event.jobs or {})
        elif event.share > self._shares.get(event.text, 0):
            self._advance(event)
        else:
            return
        prior = max(TRUST * (self._worked + self._work_left), 1)
        self._estimate, self._estimated_at = self._work_left * (now + prior) / (self._worked + prior), now

    def seconds_left(self, now: float) -> float:
        """It counts down while the jobs are silent, but only so far."""
        return max(self._estimate - (now - self._estimated_at), self._estimate / 2)

    @property
    def _work_left(self) -> float:
        return sum(self._each[rule] * count for rule, count in self._left.items())

    def _plan_jobs(self, jobs: Mapping[str, int]) -> None:
        self._expect(jobs, 1)
        self._is_open = DecisionJob.name in jobs and DetectorJob.name not in jobs
        if self._is_open:
            self._expect(self._ending, 1)
            self._expect(self._iteration, RESERVE)

    def _advance(self, event: Event) -> None:
        before = self._work_left
        self._expect({event.rule: 1}, self._shares.get(event.text, 0) - event.share)
        self._shares[event.text] = event.share
        if (work := before - self._work_left) > 0:
            self._worked += work
            self.share += (1 - self.share) * work / before
        if self._is_open and event.rule == DecisionJob.name and event.share == 1:
            self._expect(self._iteration, 1 if Decision.read(Path(event.text)).go_on else -RESERVE)

    def _expect(self, jobs: Mapping[str, int], times: float) -> None:
        for name, count in jobs.items():
            rule = self._counted_as(name)
            self._left[rule] = max(self._left[rule] + times * count, 0)

    def _jobs(self, files: Iterable[Path]) -> Counter[str]:
        jobs = Counter[str]()
        for folder in {file.parent for file in files}:
            jobs[self._counted_as(folder.parent.name)] += self._plan.jobs[folder]
        return jobs

    def _counted_as(self, rule: str) -> str:
        return rule if rule in self._seconds else REST


def _files_in(plan: Record, *phases: str) -> set[Path]:
    stages = [stage for stage, link in plan.links.items() if link.partition("/")[0] in phases]
    return {file for stage in stages for file in plan.targets[stage]}
