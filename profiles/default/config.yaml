# Snakemake applies this by itself.
rerun-incomplete: true  # after a kill, redo the jobs that were running
scheduler: greedy  # jobs are alike, and the ILP scheduler takes longer than the small ones
