"""From a run's settings to its jobs."""
