# pip install snakemake-executor-plugin-slurm
# snakemake --profile profiles/slurm results/voc07/final_map.txt
executor: slurm
jobs: 64
local-cores: 2
latency-wait: 60
retries: 2  # each with twice the memory and time
# default-resources:
#   slurm_partition: ...
#   slurm_account: ...
# On a cluster without accounting:
# slurm-no-account: true
# slurm-status-command: squeue
