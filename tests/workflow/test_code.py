"""Which edits to the code rerun a job."""

import shutil

import pytest
from data.exports import edit, write

from mocodet.workflow.code import PACKAGE, reached

SCAN = [("mocodet.baselines.scan", "ScanJob"), ("mocodet.baselines.dpm.baseline", "Dpm")]
MAPS = [("mocodet.evolve.maps", "MapsJob")]
CALIBRATION = [("mocodet.stages.calibration", "CalibrationJob")]
SAMPLE = '''
"""Prose."""
from math import floor
from mocodet import other
UNUSED, SIZE = 1, 2
class Job:
    def run(self):
        return f"{other.scale(SIZE):>{self.width}} {'a'}", floor(2.5)
    @property
    def width(self):
        return 3
    def plan(self):
        return 4
'''


def code(roots, top):
    return sorted(piece.code for piece in reached(roots, top))


def sample(folder, old="", new=""):
    for name, text in {
        "job": SAMPLE,
        "other": "def scale(x):\n    return 5 * x\ndef idle():\n    return 6",
    }.items():
        write(folder / f"mocodet/{name}.py", text.replace(old, new) if old else text)
    return code([("mocodet.job", "Job")], folder)


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Prose", "Other", False),
        ("return 3", "return  3  # three", False),
        ("return 4", "return 0", False),
        ("return 6", "return 0", False),
        ("return 3", "return 0", True),
        ("1, 2", "1, 0", True),
        ("5 * x", "0 * x", True),
        ("from math", "from numpy", True),
    ],
)
def test_only_what_a_job_uses_counts(tmp_path, old, new, counts):
    assert (sample(tmp_path / "a") != sample(tmp_path / "b", old, new)) == counts


def test_every_python_spells_the_code_alike(tmp_path):
    assert (
        "Job.run: [FunctionDef(name='run', args=arguments(args=[arg(arg='self')]), body=[Return(value=Tuple("
        "elts=[f[FormattedValue(value=Call(func=Attribute(value=Name(id='other', ctx=Load()), attr='scale', "
        "ctx=Load()), args=[Name(id='SIZE', ctx=Load())]), conversion=-1, format_spec=f[Constant(value='>'), "
        "FormattedValue(value=Attribute(value=Name(id='self', ctx=Load()), attr='width', ctx=Load()), "
        "conversion=-1)]), Constant(value=' '), FormattedValue(value=Constant(value='a'), conversion=-1)], "
        "Call(func=Name(id='floor', ctx=Load()), args=[Constant(value=2.5)])], ctx=Load()))])]"
    ) in sample(tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new", "rerun", "kept"),
    [
        ("settings.py", "np.exp(-0.5 *", "np.exp(-0.6 *", [SCAN, MAPS], [CALIBRATION]),
        ("core/rows.py", "self.difficult | self.ignore", "self.ignore", [CALIBRATION], [SCAN]),
        ("core/rows.py", "map(np.concatenate", "map(np.vstack", [SCAN], []),
        ("features/resize.py", "value + 0.5", "value + 0.4", [SCAN], [MAPS]),
        ("moco/maps.py", "8, -6, 0.75", "8, -6, 0.5", [MAPS], [SCAN]),
        ("learners/linear.py", '"ftol": 1e-6', '"ftol": 1e-7', [CALIBRATION], [SCAN]),
        ("baselines/dpm/portrait.py", "GLYPH = 9", "GLYPH = 7", [], [SCAN]),
    ],
)
def test_an_edit_reruns_the_jobs_that_it_affects(tmp_path, file, old, new, rerun, kept):
    shutil.copytree(PACKAGE, tmp_path / "mocodet", ignore=shutil.ignore_patterns("__pycache__"))
    edit(tmp_path / "mocodet" / file, old, new)
    changed = [job for job in rerun + kept if code(job, tmp_path) != code(job, PACKAGE.parent)]
    assert changed == rerun
