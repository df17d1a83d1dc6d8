"""Holds a change to the gates of the trusted commit. Start at `run.py`."""
