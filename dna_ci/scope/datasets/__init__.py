"""Dataset documents, and the files that hold their items. Start at `items.py`."""
