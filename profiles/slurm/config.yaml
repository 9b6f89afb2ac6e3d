# pip install snakemake-executor-plugin-slurm
# snakemake --profile profiles/slurm results/voc07/final_map.txt
executor: slurm
jobs: 64
local-cores: 2
latency-wait: 60
default-resources:
  runtime: 60
  mem_mb: 2000
  # slurm_partition: ...
  # slurm_account: ...
