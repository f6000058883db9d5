"""What a file's columns are for, and what their cells mean."""
