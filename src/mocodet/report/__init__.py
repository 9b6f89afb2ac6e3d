"""Comparing detectors: tables with their noise, and plots."""
