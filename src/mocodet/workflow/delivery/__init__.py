"""From a run's finished jobs to the files that users read."""
