"""One reader for each format. Each opens a file as a `Source` of cells."""
