"""What a baseline or stage needs to declare its jobs, and the files that jobs pass on."""
