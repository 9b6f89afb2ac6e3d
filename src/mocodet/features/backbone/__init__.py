"""Image features from a frozen network. Running one needs the extra `backbone`; planning does not."""
