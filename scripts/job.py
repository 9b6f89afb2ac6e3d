"""What every rule runs. The work is the `run` method of the rule's job, in `src/mocodet`."""

import sys

_, mocodet_home, *arguments = sys.argv
sys.path.append(mocodet_home)  # a conda environment has the libraries, but not mocodet

from mocodet.jobs.warm import run  # noqa: E402

sys.exit(run(arguments))
