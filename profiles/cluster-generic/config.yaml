# For any scheduler with a submit command. This one is Grid Engine's; edit it for yours.
# pip install snakemake-executor-plugin-cluster-generic
# snakemake --profile profiles/cluster-generic results/voc07/final_map.txt
executor: cluster-generic
cluster-generic-submit-cmd: qsub -terse -cwd -V -l h_vmem={resources.mem_mb}M,h_rt=0:{resources.runtime}:0
cluster-generic-cancel-cmd: qdel
# cluster-generic-status-cmd: ...  # without one, a job that the scheduler kills goes unnoticed
jobs: 64
local-cores: 2
latency-wait: 60
retries: 2  # each with twice the memory and time
