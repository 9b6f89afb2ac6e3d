#!/usr/bin/env bash
# The Snakefile sets MOCODET_PATH, so jobs run the code whose digests decide what reruns.
set -euo pipefail
site=$("$CONDA_PREFIX/bin/python" -c 'import site; print(site.getsitepackages()[0])')
echo 'import os, sys; sys.path += filter(None, [os.getenv("MOCODET_PATH")])' > "$site/mocodet.pth"
