import shutil

import pytest
from data.exports import edit
from workflow.conclusions import conclusion_of, with_classes
from workflow.project import FINAL, SMALL_RUN

from mocodet.workflow.delivery.report import write_report

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]

LABEL = "<img src=x onerror=alert(1)> $a^$ & 灯"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()


def test_the_report_works_offline_and_its_labels_stay_text(small, page):
    for path in small.folder.glob("shapes/Annotations/*"):
        if "disc" in path.read_text():
            edit(path, "disc", LABEL.replace("&", "&amp;").replace("<", "&lt;"))
    (small / "models/disc_final.mat").rename(small / f"models/{LABEL}_final.mat")
    small.configure(**SMALL_RUN | {"classes": [LABEL], "topic_context": {"enabled": True}})
    small.run(FINAL)

    events = []
    for name in ("request", "dialog", "console"):
        page.on(name, lambda event: events.append(event))
    page.goto(address := (small / "results/shapes/report.html").as_uri())
    assert [event.url for event in events] == [address]
    assert f"mAP {page.inner_text('#final')}" in (small / FINAL).read_text()
    assert page.inner_text("#by-class td") == LABEL
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 10
    assert min(widths) > 0
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("classes", [1, 32])
def test_the_opening_fits_a_phone_and_a_desktop(local, page, tmp_path, monkeypatch, classes):
    monkeypatch.chdir(local.folder)
    labels = [LABEL, *(f"{number} first premolar, upper left" for number in range(1, classes))]
    write_report(file := tmp_path / "report.html", with_classes(conclusion_of(local, tmp_path), labels))
    page.goto(file.as_uri())
    assert page.inner_text("#quality-by-class td") == page.text_content("#matrix td") == LABEL
    assert page.locator("#matrix tbody tr").count() == classes + 1
    assert page.locator("#advice img").count() == 0
    scrolling = "tables => tables.filter(own => own.scrollWidth > own.clientWidth).map(own => own.id)"
    for width, may_scroll in [(375, {"matrix"}), (1280, set())]:
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert set(page.locator("table[id]:not(#by-class, #selected)").evaluate_all(scrolling)) <= may_scroll
