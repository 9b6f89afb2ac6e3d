import os
import subprocess
import sys

PROGRAM = """
import sys, numba, numpy as np, mocodet
from mocodet.learners.linear import Linear
mocodet.load(sys.argv[1])
numba.njit(lambda: 1)()
print("theirs", file=sys.stderr)
for kind in (np.float32, np.float64):
    Linear(np.ones((1, 1), np.float32), np.zeros(1))(np.ones((1, 1), kind))
"""


def test_only_the_first_process_says_that_it_compiles_and_only_once(request, tmp_path):
    command = [sys.executable, "-c", PROGRAM, request.path.parents[1] / "formats/version-1.h5"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stderr
        for _ in range(2)
    )
    assert first.startswith("theirs\nmocodet is compiling")
    assert first.count("\n") == 2
    assert second == "theirs\n"
