"""Runs, published versions and audit entries, kept on a git branch."""
