"""A run's progress on stderr: one bar in a terminal, and a plain line now and then anywhere else."""

import math
import shutil
import sys
import threading
import time
from pathlib import Path

from tqdm import tqdm

from mocodet.jobs.events import Event
from mocodet.workflow.progress.forecast import Forecast

BAR_SECONDS, LINE_SECONDS = 0.5, 15  # between two updates


class Display:
    """It shows nothing before the first job starts. Verdicts stay, as lines above the bar."""

    def __init__(self, forecast: Forecast | None) -> None:
        self._forecast, self._start = forecast, time.monotonic()
        self._running: dict[str, str] = {}  # the stage of each job, by its output
        self._stage, self._shown = "", ("", 0)
        self._in_terminal = sys.stderr.isatty()
        self._bar: tqdm | None = None
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Display:
        self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def note(self, event: Event) -> None:
        with self._lock:
            if event.kind == "verdict":
                self._print(event.text)
                return
            if self._forecast:
                self._forecast.note(event, self._elapsed)
            if event.kind == "progress":
                stages = self._forecast.stages if self._forecast else {}
                self._running[event.text] = stages.get(Path(event.text).parent, event.rule)
                self._stage = next(iter(self._running.values()))  # of the job that started first
                if event.share == 1:
                    del self._running[event.text]

    def finish(self) -> None:
        """Say that all went well, if there was anything to do."""
        self._close()
        if self._stage:
            self._print("done")

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    def _close(self) -> None:
        self._closed.set()
        self._ticker.join()
        if self._bar is not None:
            self._bar.close()

    def _tick(self) -> None:
        while not self._closed.wait(BAR_SECONDS if self._in_terminal else LINE_SECONDS):
            with self._lock:
                if self._stage:
                    self._show()

    def _show(self) -> None:
        text, percent = self._stage, 0
        if self._forecast:
            percent = min(int(100 * self._forecast.share), 99)
            text = f"{percent:2}%, {_roughly(self._forecast.seconds_left(self._elapsed))} left: {text}"
        if self._in_terminal:
            self._draw(text, percent)
        elif self._shown != (self._stage, percent):
            self._shown = self._stage, percent
            self._print(text)

    def _draw(self, text: str, percent: int) -> None:
        columns, rows = shutil.get_terminal_size()  # tqdm alone draws nothing where no size is set
        if self._bar is None:
            layout = "|{bar:16}| {desc}" if self._forecast else "{desc}"
            self._bar = tqdm(total=100, bar_format=layout, leave=False, nrows=rows)
        self._bar.n, self._bar.ncols = percent, columns - 1
        self._bar.set_description_str(self._timed(text))

    def _print(self, text: str) -> None:
        tqdm.write(self._timed(text), file=sys.stderr)
        sys.stderr.flush()

    def _timed(self, text: str) -> str:
        minutes, seconds = divmod(int(self._elapsed), 60)
        return f"{minutes:3}:{seconds:02} {text}"


def _roughly(seconds: float) -> str:
    return (
        f"about {round(seconds / 60)} min" if seconds > 90 else f"about {10 * math.ceil(seconds / 10 or 1)} s"
    )
