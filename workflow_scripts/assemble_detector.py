from mocodet.workflow.assemble import assemble as job
from mocodet.workflow.job import run

run(job, snakemake)
