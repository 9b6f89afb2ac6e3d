# For `--software-deployment-method conda`. The package is installed from this checkout, whose
# pyproject.toml lists the dependencies; Snakemake creates environments in .snakemake/conda/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - pip
  - pip:
      - --editable ../..
