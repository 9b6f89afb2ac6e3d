"""Image features: the FHOG pyramid and region descriptors."""
