"""`mocodet rescore`: context for any detector. Its boxes are the baseline, and only their scores change."""
