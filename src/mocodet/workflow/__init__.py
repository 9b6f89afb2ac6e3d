"""What the Snakemake workflow needs beside the science: its config, the plan of a run, and its results."""
