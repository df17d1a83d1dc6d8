"""Trees of files, from a commit or a folder; git; and writes that are whole or not at all."""
