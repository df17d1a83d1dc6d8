"""Turns the files of a commit into a `Project`. Start at `project.py`."""
