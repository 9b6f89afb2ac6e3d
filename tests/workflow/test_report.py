"""The report's sections. `tests/slow/test_browser.py` looks at their layout."""

import re
from dataclasses import replace

import pytest
from workflow.conclusions import conclusion_of, with_classes

from mocodet.core import hdf5
from mocodet.report.advice import Cause
from mocodet.workflow.delivery import report

OPENING = ["next", "quality", "threshold", "confusion"]


@pytest.fixture
def done(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(finished.folder)
    return conclusion_of(finished, tmp_path)


def sections(page):
    found = re.findall(r'<h2 id="(\w+)"', page)
    assert re.findall(r'<a href="#(\w+)"', "".join(re.findall("<nav>.*", page))) == found
    return found


def test_it_opens_with_a_user_s_questions_and_agrees_with_the_table(finished, done):
    page = (finished / "results/shapes/report.html").read_text()
    assert sections(page)[:4] == OPENING
    assert {"stages", "gallery", "maps", "features", "filters"} <= set(sections(page))
    mistakes, table = report.Report(done).mistakes, done.by_class[:-1]
    counts = mistakes.confusion()
    assert counts.sum(axis=1)[:-1].tolist() == table["objects"].tolist()
    assert 100 * counts.diagonal()[:-1] / counts.sum(axis=0)[:-1] == pytest.approx(table["precision"])
    assert f"<strong>{counts.trace()} of {table['objects'].sum()}</strong>" in page


def test_objects_are_lost_after_the_run_s_own_candidates(done):
    done.final = {label: own[:0] for label, own in done.final.items()}
    assert set(report.Report(done).mistakes.objects["fate"]) == {"removed"}


def test_empty_sections_are_left_out_and_labels_stay_text(done, tmp_path):
    report.write_report(file := tmp_path / "report.html", with_classes(done, ["<b>"]))
    page = file.read_text()
    assert sections(page)[:6] == [*OPENING, "misses", "stages"]
    assert "filters" not in sections(page)
    assert "Label more images of &lt;b&gt;." in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("topics", "shown"), [([[1.0]] * 12, 0), ([[0.5, 0.5], [0.99, 0.01], [0.3, 0.7]], 1)], ids=["one", "two"]
)
def test_only_a_topic_that_joins_classes_is_shown(done, tmp_path, topics, shown):
    with hdf5.create(path := tmp_path / "topics.h5") as file:
        file["model/topics"] = topics
    done.step_files["topic-context"] = path
    done.ending.steps.append(path)
    assert len(report.Report(done).topics()) == shown
    done.steps["topic-context"] = replace(done.steps["topic-context"], kept=False)
    assert report.Report(done).topics() == []


def test_every_cause_has_its_step(done, tmp_path, monkeypatch):
    for chart in ("progress", "reliability", "curves", "gallery", "maps", "costs"):  # they take the time
        monkeypatch.setattr(report.Report, chart, lambda self: {})
    with_classes(done, ["cat", "dog"])
    steps = {
        "untrained": "no training image has cat",
        "confused": "taking one class for another",
        "small": "working_size.zoom",
        "no candidate": "--learned",
        "removed": "suppression:",
        "low score": "Label more images of cat",
        "misplaced": "drawn tightly",
        "background": "--negatives",
    }
    for name, words in steps.items():
        monkeypatch.setattr(report, "main_cause", lambda *_, name=name: Cause(name, 9, 10, ["cat"]))
        report.write_report(file := tmp_path / "report.html", done)
        assert words in file.read_text().partition('id="advice"')[2].partition("</div>")[0]
