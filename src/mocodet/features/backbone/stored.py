"""A network as a detector stores it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mocodet.features.backbone.weights import check_extra


@dataclass(frozen=True, eq=False)
class Network:
    """The bytes of an ONNX file. It comes with a detector, so it is checked before it runs."""

    content: np.ndarray

    is_foreign: ClassVar[bool] = True

    @classmethod
    def of(cls, model: bytes) -> Self:
        return cls(np.frombuffer(model, np.uint8))

    @cached_property
    def run(self) -> Callable[..., list[np.ndarray]]:
        check_extra()
        from mocodet.features.backbone.graphs import checked, runner

        if self.is_foreign:
            checked(self.content.tobytes())
        return runner(self.content.tobytes())

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content.data).hexdigest()

    def __getstate__(self) -> dict[str, np.ndarray]:
        """Another process opens it for itself."""
        return {"content": self.content}
