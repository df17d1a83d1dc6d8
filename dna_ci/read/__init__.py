"""A commit or a folder, as a `Tree` of files."""
