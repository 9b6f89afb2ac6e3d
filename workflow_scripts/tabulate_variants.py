from mocodet.workflow.delivery.comparison import tabulate
from mocodet.workflow.job import run

run(tabulate, snakemake, sources=snakemake.input.sources, **snakemake.params.arguments)
