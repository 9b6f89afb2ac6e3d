"""Overlap and average precision."""
