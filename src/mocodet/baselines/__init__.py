"""Baselines: whatever turns an image into candidates. Each kind has a folder."""
