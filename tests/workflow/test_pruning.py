"""What `mocodet train` and `clean` free. A stand-in for the workflow writes every file of the plan."""

import os
from pathlib import Path
from threading import Thread

import pytest
from data.exports import write

from mocodet.cli import main
from mocodet.core.protocols import PROTOCOLS
from mocodet.data.demo import write_demo
from mocodet.workflow import launch
from mocodet.workflow.config import load_config
from mocodet.workflow.delivery.deliver import DELIVERED_PLAN, REPORT, delivered
from mocodet.workflow.delivery.links import link_stages
from mocodet.workflow.planning.plan import Plan
from mocodet.workflow.saved import save_run


def work(name):
    """All jobs of a run, but not its delivery."""
    plan = Plan(load_config({}).run(name))
    for files in plan.record.targets.values():
        for file in files:
            write(file, "output")
            write(file.with_suffix(".tsv"), "times")
    return plan.record, plan.save(name)


@pytest.fixture(autouse=True)
def launches(tmp_path, monkeypatch):
    def stand_in(targets, *_):
        names.append((folder := targets[0].parent).name)
        record, saved = work(folder.name)
        link_stages(folder, record, record.targets)
        write(folder / REPORT, "report")
        write(folder / DELIVERED_PLAN, saved.read_text())
        for name in set(delivered(PROTOCOLS["voc07"])) - {REPORT}:
            write(folder / name, "result")

    names = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "launch", stand_in)
    write_demo(tmp_path / "rings", 6)
    train("a")
    return names


def train(name, **settings):
    save_run(name, {"evolution": {"max_iterations": 1}, **settings})
    assert main(["train", "rings", "--name", name]) == 0


def outputs(rule="*"):
    return set(Path("results/cache").glob(f"{rule}/*/*.h5"))


def results():
    return {file: file.read_bytes() for file in Path("results/a").iterdir() if file.is_file()}


def test_a_finished_run_keeps_its_models_and_is_not_launched_again(launches):
    assert not outputs("scan") | outputs("parts") | outputs("store")
    assert len(outputs("model")) == len(outputs("fusion")) == 2
    train("a")
    assert launches == ["a"]


def test_a_missing_result_or_an_interrupted_delivery_is_launched_again(launches):
    Path("results/a/ap.csv").unlink()
    train("a")
    os.utime("results/a/final_map.txt", (0, 0))
    train("a")
    assert launches == ["a"] * 3


def test_what_a_run_no_longer_lists_goes_unless_another_run_does():
    first = outputs("fusion")
    train("b")
    train("a", fusion={"c": 5})
    assert first < outputs("fusion")
    train("b", fusion={"c": 5})
    assert len(outputs("fusion")) == 2
    assert not first & outputs("fusion")
    assert not outputs("scan")


def test_a_folder_that_stays_loses_the_shards_that_no_run_lists():
    kept = outputs("model")
    write(shard := min(kept).with_name("0123456789abcdef.h5"), "output")
    write(foreign := Path("results/cache/scan/fedcba9876543210/0123456789abcdef.h5"), "output")
    train("a")
    assert not shard.exists()
    assert outputs("model") == kept
    assert foreign.exists()


def test_an_unfinished_run_keeps_what_it_shares():
    save_run("b", {"extends": "a", "fusion": {"c": 5}})
    record, _ = work("b")
    train("a", seed=0, selection={"features": 9})
    assert all(file.exists() for files in record.targets.values() for file in files)


def test_clean_frees_the_cache_and_leaves_the_results(launches, capsys):
    write(figures := Path("results/a/iteration-1/figures.txt"), "figures")
    before, cached = results(), outputs()
    assert main(["clean", "--dry-run"]) == 0
    assert outputs() == cached != set()
    assert main(["clean"]) == 0
    assert "Freed" in capsys.readouterr().out
    assert not outputs()
    assert results() == before
    assert list(figures.parent.iterdir()) == [figures]
    train("a")
    assert launches == ["a"]


def test_cleaning_one_run_leaves_what_another_uses(capsys):
    first = outputs()
    train("b", fusion={"c": 5})
    assert outputs() > first
    assert main(["clean", "results/b/"]) == 0
    assert outputs() == first
    assert main(["clean", "c"]) == 2
    assert "results/c: no such run" in capsys.readouterr().err


def test_clean_waits_for_train_and_refuses_beside_snakemake(capsys):
    write(lock := Path(".snakemake/locks/0.output.lock"), "")
    assert main(["clean"]) == 2
    assert "Snakemake works in this folder" in capsys.readouterr().err
    lock.unlink()
    with launch.locked():
        (cleaning := Thread(target=main, args=[["clean"]])).start()
        cleaning.join(0.3)
        assert cleaning.is_alive() and outputs()
    cleaning.join()
    assert not outputs()
