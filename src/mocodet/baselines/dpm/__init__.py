"""The deformable part model: its files, and detection exactly as in release 5."""
