"""A network's weights, on the Hugging Face hub or in a folder, and their checksum."""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mocodet.core.errors import InputError
from mocodet.features.backbone.config import IMAGENET_MEAN, IMAGENET_STD, read_design

if TYPE_CHECKING:
    from mocodet.features.backbone.graphs import Graph
    from mocodet.features.backbone.networks import Outputs

EXTRA = ["huggingface_hub", "onnx", "onnxruntime", "safetensors"]
FILES = CONFIG, TENSORS = "config.json", "model.safetensors"
ELSEWHERE = "MOCODET_BACKBONE"  # names a folder with a detector's weights, in place of where it found them


@dataclass(frozen=True)
class Weights:
    source: str  # a name on the hub, or an absolute folder
    revision: str | None  # the hub's commit
    sha256: str
    family: str  # a function of `networks`
    mean: tuple[float, ...] = IMAGENET_MEAN  # of the colours that the network was trained on, in 0..1
    std: tuple[float, ...] = IMAGENET_STD

    @classmethod
    def find(cls, source: str) -> Weights:
        check_extra()
        local = Path(source).expanduser()
        if local.is_dir() or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
            source, revision, folder = str(local.resolve()), None, local
        else:
            folder = _from_hub(source, None, "check the name, or give a folder")
            revision = folder.name
        if not all((folder / name).is_file() for name in FILES):
            raise InputError(
                f"{source}: a backbone is a name on the hub, or a folder with {' and '.join(FILES)}"
            )
        return cls(source, revision, _sha256(folder / TENSORS), *read_design(folder / CONFIG, source))

    def locate(self) -> Path:
        """The very file that `find` saw."""
        check_extra()
        remedy = f"set {ELSEWHERE} to a folder with that {TENSORS}"
        if not (folder := os.environ.get(ELSEWHERE)):
            folder = str(_from_hub(self.source, self.revision, remedy)) if self.revision else self.source
        if not (file := Path(folder, TENSORS)).is_file() or _sha256(file) != self.sha256:
            fault = "holds other weights" if file.is_file() else "is missing"
            raise InputError(f"{file} {fault}; for {self.source} with SHA-256 {self.sha256}, {remedy}")
        return file

    def network(self, precision: str = "int8") -> Callable:
        """The network, as a function from a normalised (1, 3, H, W) image to its cells and its vector.

        Args:
            precision: Of DINOv2's matrix products: "int8", "float", or "mixed" for the last of each layer in
                floating point. A ResNet is always in floating point.

        Example:
            cells, whole = Weights.find("facebook/dinov2-small").network("float")(image)
        """
        check_extra()
        from mocodet.features.backbone.graphs import Graph, runner

        graph = Graph()
        cells, whole, _ = self.add_to(graph, "image", precision)
        image = np.float32, [1, 3, "height", "width"]
        run = runner(graph.model({"image": image}, dict.fromkeys([cells, whole], (np.float32, None))))
        return lambda pixels: run(image=pixels)

    def add_to(self, graph: Graph, image: str, precision: str) -> Outputs:
        """Make the network a part of a graph, in which `image` names its input."""
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        from mocodet.features.backbone import networks

        file = self.locate()
        try:
            tensors = {name: values.astype("float32") for name, values in load_file(file).items()}
            return getattr(networks, self.family)(graph, tensors, image, precision)
        except (SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{file}: not the weights of a {self.family} network ({error!r})") from error


def check_extra() -> None:
    if not all(map(find_spec, EXTRA)):
        raise InputError(
            "a frozen network needs an extra: run `pip install '.[backbone]'` in mocodet's checkout"
        )


def _from_hub(name: str, revision: str | None, remedy: str) -> Path:
    """What is in the hub's cache is used without asking the hub."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        for file in FILES:
            if not isinstance(path := try_to_load_from_cache(name, file, revision=revision), str):
                path = hf_hub_download(name, file, revision=revision)
    except Exception as error:  # of the hub, its HTTP client or the disk
        cause = type(error).__name__
        raise InputError(
            f"{name}: cannot be fetched from the Hugging Face hub ({cause}); {remedy}"
        ) from error
    return Path(str(path)).parent


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
