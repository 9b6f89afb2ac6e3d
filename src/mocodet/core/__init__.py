"""What all other folders share: boxes, tables of rows, grids, suppression and files."""
