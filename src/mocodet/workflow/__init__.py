"""What the Snakemake rules do: each job reads files, calls the science and writes files."""
