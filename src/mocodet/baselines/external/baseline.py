"""A baseline that looks at no pixel: it is told what another detector found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mocodet.baselines.protocol import Baseline, Boxes
from mocodet.core.errors import InputError
from mocodet.core.rows import Detections
from mocodet.features.working_size import Picture
from mocodet.settings import ScanSettings


@dataclass(frozen=True)
class External(Baseline):
    """`found` is one image's boxes of each class, with logits as scores. A stored one has none."""

    classes: list[str]
    found: dict[str, Detections] = field(default_factory=dict)

    @classmethod
    def from_files(cls, files: Sequence[Path], labels: Sequence[str], fold: int) -> External:
        return cls(list(labels))

    @property
    def labels(self) -> list[str]:
        return self.classes

    def evidence(self, picture: Picture, settings: ScanSettings) -> Iterator[Boxes]:
        if not self.found:
            raise InputError("this model only rescores another detector's boxes; see `mocodet rescore`")
        return (Boxes.of(self.found[label], picture.size) for label in self.labels)
