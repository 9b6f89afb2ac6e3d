"""Images, data sets and detection files."""
