"""Another detector's boxes in the baseline's place."""
