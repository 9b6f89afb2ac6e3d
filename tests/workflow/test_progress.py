"""The progress of `mocodet train`, from the events of a plan's jobs. The workflow itself does not run."""

import logging
import re
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from data.exports import write

from mocodet.data.demo import write_demo
from mocodet.evolve.decision import Decision
from mocodet.jobs import runner
from mocodet.jobs.cache import as_json
from mocodet.jobs.events import FOLLOWED, Event, done
from mocodet.workflow.config import Run
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.progress import display
from mocodet.workflow.progress.forecast import Forecast


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demo(tmp_path / "rings", 6)
    run = Run(data={"folder": "rings"}, baseline={"source": "train"}, evolution={"max_iterations": 4})
    return Plan(run).record


def files_in(plan, *phases):
    stages = [stage for stage, link in plan.links.items() if link.startswith(phases)]
    return list(dict.fromkeys(file for stage in stages for file in plan.targets[stage]))


def planned(files):
    return Event("planned", jobs=Counter(file.parents[1].name for file in files))


def progress(file, share):
    return Event("progress", str(file), file.parents[1].name, share)


def test_the_share_never_falls_however_many_iterations_follow(plan):
    for file in plan.decisions:
        write(file, as_json(Decision(go_on=file != plan.decisions[-1], kept=0, gain=1)))
    forecast, shares = Forecast({"": 100}, plan), []
    forecast.note(planned(files_in(plan, "baseline", "iteration-0", "iteration-1")), 0)
    assert forecast.seconds_left(0) == pytest.approx(100)
    ending = [file for stage in plan.endings[4].stages for file in plan.targets[stage]]
    for now, file in enumerate([*files_in(plan, "baseline", "iteration"), *ending]):
        forecast.note(progress(file, 1), now)
        shares.append(forecast.share)
    assert shares == sorted(set(shares))
    assert shares[-len(ending) - 1] < 0.99
    assert shares[-1] == pytest.approx(1)


def test_a_long_job_s_own_share_counts_by_its_seconds_and_sets_the_pace(plan):
    (file,) = plan.targets["codebook"]
    on_time, slow = (Forecast({"codebook": 900, "": 100}, plan) for _ in range(2))
    for forecast, now in [(on_time, 450), (slow, 900)]:
        forecast.note(planned(files_in(plan, "baseline", "iteration-0", "iteration-1")), 0)
        forecast.note(progress(file, 0.5), now)
        forecast.note(progress(file, 0.2), now)
        assert forecast.share == pytest.approx(0.45)
    assert (on_time.seconds_left(450), on_time.seconds_left(500)) == pytest.approx((550, 500))
    assert 900 < slow.seconds_left(900) < 1100


def test_a_rerun_expects_only_the_jobs_that_it_has(plan):
    forecast, scans = Forecast({"scan": 400, "model": 900, "": 100}, plan), plan.targets["scan"]
    forecast.note(planned(scans[:1]), 0)
    assert forecast.seconds_left(0) == pytest.approx(400 / len(scans))


def test_decisions_that_are_only_repeated_add_no_jobs(plan):
    write(plan.decisions[0], as_json(Decision(go_on=True, kept=0, gain=1)))
    forecast, files = Forecast({"": 100}, plan), [plan.decisions[0], plan.endings[1].detector]
    forecast.note(planned(files), 0)
    for file in files:
        forecast.note(progress(file, 1), 1)
    assert (forecast.share, forecast.seconds_left(1)) == (1, 0)


@pytest.mark.parametrize("in_terminal", [False, True])
def test_a_terminal_gets_one_bar_and_a_file_plain_lines(plan, monkeypatch, capsys, in_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: in_terminal)
    monkeypatch.setattr(display, "BAR_SECONDS", 0.01)
    monkeypatch.setattr(display, "LINE_SECONDS", 0.01)
    files, text = plan.targets["roots"], ""
    with display.Display(Forecast({"roots": 600}, plan)) as shown:
        for event in [planned(files), progress(files[0], 0.5), Event("verdict", "it gains")]:
            shown.note(event)
        deadline = time.monotonic() + 30
        while "25%" not in text and time.monotonic() < deadline:
            time.sleep(0.01)
            text += capsys.readouterr().err
        shown.finish()
    text += capsys.readouterr().err
    assert re.search(r"25%, about \d+ min left: baseline/roots", text)
    assert ("\r" in text) == in_terminal
    assert "it gains\n" in text and text.endswith("done\n")
    assert text.count("\n") == 2 if in_terminal else text.count("25%") == 1


def test_a_job_announces_its_share_but_not_its_training_figures(monkeypatch, capsys):
    monkeypatch.setenv(FOLLOWED, "1")
    log, job = logging.Logger("job"), progress(Path("cache/roots/key/a.h5"), 0)
    log.addHandler(runner._Announcer(job))
    log.info("training AP 97.0")
    log.info("round 2", extra=done(0.4))
    assert list(map(Event.parse, capsys.readouterr().out.splitlines())) == [job._replace(share=0.4)]
