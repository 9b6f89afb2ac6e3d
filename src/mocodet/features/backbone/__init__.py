"""Image features from a frozen network. Running one needs the extra `learned`; importing these does not."""
