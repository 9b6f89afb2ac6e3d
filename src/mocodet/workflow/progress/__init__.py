"""How far a run has come, and how that is shown."""
