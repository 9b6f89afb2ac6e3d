import platform
import subprocess
import sys

import pytest

SCRIPT = """
import sys, numpy, psutil, mocodet
mocodet.load(sys.argv[1])
blocks = [numpy.ones(10_000_000, numpy.uint8) for _ in range(15)]
before = psutil.Process().memory_info().rss
del blocks
print(before - psutil.Process().memory_info().rss)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left as they are")
def test_with_a_detector_loaded_freed_arrays_stay_in_the_process(request):
    model = request.path.parents[1] / "formats/version-1.h5"
    assert int(subprocess.check_output([sys.executable, "-c", SCRIPT, model])) < 10_000_000
