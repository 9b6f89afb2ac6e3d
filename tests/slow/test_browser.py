import shutil

import pytest
from data.exports import edit
from workflow.project import FINAL, SMALL_RUN

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]

LABEL = "<img src=x onerror=alert(1)> $a^$ & 灯"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def test_the_report_works_offline_and_its_labels_stay_text(small):
    from playwright.sync_api import sync_playwright

    for path in small.folder.glob("shapes/Annotations/*"):
        if "disc" in path.read_text():
            edit(path, "disc", LABEL.replace("&", "&amp;").replace("<", "&lt;"))
    (small / "models/disc_final.mat").rename(small / f"models/{LABEL}_final.mat")
    small.configure(**SMALL_RUN | {"classes": [LABEL], "topic_context": {"enabled": True}})
    small.run(FINAL)

    with sync_playwright() as playwright:
        page, events = (
            playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(),
            [],
        )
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
