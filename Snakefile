# mocodet: evolve a context-aware detector. `snakemake --cores 32 results/voc07/final_map.txt`
# The settings are in config.yaml and tables.yaml; `--configfile` overrides them.

from snakemake.utils import min_version

min_version("9.27.2")


include: "rules/common.smk"
include: "rules/concluding.smk"


rule all:
    default_target: True
    input:
        "results/voc07/final_map.txt",


include: "rules/job.smk"
include: "rules/dpm.smk"
include: "rules/dense.smk"
include: "rules/baseline.smk"
include: "rules/features.smk"
include: "rules/learned.smk"
include: "rules/evolve.smk"
include: "rules/finish.smk"
include: "rules/deliver.smk"
include: "rules/tables.smk"


onstart:
    # Under a rate limit, each finished job adds a wake-up a second to the scheduler, until it fills a core.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
        start_warm_jobs()
