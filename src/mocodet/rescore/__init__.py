"""Stages around the evolution: appearance, box refinement, class context and topic context."""
