# What jobs import, for `--software-deployment-method conda`. mocodet itself is the copy that Snakemake runs
# with, whose path Snakemake hands to its scripts.
# The versions are open, as conda-forge gets new releases later than PyPI.
channels:
  - conda-forge
dependencies:
  - python >=3.14
  - h5py
  - imagecodecs
  - jinja2
  - lightgbm
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - pillow
  - pooch
  - psutil
  - pydantic
  - pyyaml
  - requests
  - scikit-learn
  - scipy
  - threadpoolctl
