"""Context for any detector: its boxes stand in for the baseline, and only their scores change."""
