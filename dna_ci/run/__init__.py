"""Draws the samples of cases. Start at `runner.py`."""
