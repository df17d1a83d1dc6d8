"""Reads, edits and drafts the items of a dataset. Start at `items.py`."""
