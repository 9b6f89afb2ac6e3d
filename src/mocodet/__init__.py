"""Context-aware object detection on CPUs."""
