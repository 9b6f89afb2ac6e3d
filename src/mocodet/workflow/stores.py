"""Reading a run's feature store from outside the workflow."""

from pathlib import Path

from mocodet.core import hdf5
from mocodet.core.files import StrPath
from mocodet.evolve.store import VERSION, Block


def read_codes(path: StrPath, name: str) -> Block:
    """A file of the stage `store` or `part-store`, as a block that is called `name`.

    The file stays open, and its rows are read when asked for. A newer or damaged one raises `InputError`.

        store = Store([read_codes("results/demo/iteration-1/store/wheel.h5", "final map")])
    """
    with hdf5.diagnosing(path, "feature store"):
        file = hdf5.open_foreign(Path(path).open("rb"))  # noqa: SIM115
        hdf5.check_version(file, VERSION, path)
        return Block.of_codes(file, name)
