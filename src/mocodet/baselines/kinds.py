"""The kinds of baseline. Nothing else outside their folders knows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mocodet.core.files import StrPath
from mocodet.core.registry import Registry

if TYPE_CHECKING:
    from mocodet.baselines.protocol import Baseline
    from mocodet.baselines.source import Source

# The names are part of the file format. The first kind that a run's settings ask for is taken.
BASELINES: Registry[Source] = Registry(
    {
        "external": "mocodet.baselines.external.source:ExternalSource",
        "dense": "mocodet.baselines.dense.source:DenseSource",
        "dpm": "mocodet.baselines.dpm.source:DpmSource",
    }
)
EARLIEST = "dpm"  # the kind of a file that names none


def kind_of(baseline: type) -> str:
    return next(name for name, source in BASELINES.items() if source.baseline is baseline)


def open_published(paths: Sequence[StrPath]) -> Baseline:
    """From model files that mocodet did not write. Only release 5's are known."""
    from mocodet.baselines.dpm.baseline import Dpm
    from mocodet.baselines.dpm.release5 import read_release5

    return Dpm(tuple(map(read_release5, paths)))
