# What jobs import, for `--software-deployment-method conda`. mocodet itself is the copy that Snakemake runs
# with, whose path Snakemake hands to its scripts.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - h5py >=3.11
  - imagecodecs >=2026.1.14
  - jinja2 >=3.1
  - lightgbm >=4.5
  - matplotlib-base >=3.9
  - numba >=0.62
  - numpy >=2.0
  - pandas >=2.2.2
  - pillow >=11
  - pooch >=1.8
  - psutil >=6
  - pydantic >=2.11
  - pyyaml >=6.0.2
  - requests >=2.32.2
  - scikit-learn >=1.6
  - scipy >=1.14
  - threadpoolctl >=3.7
