"""Pairs a change with its base, and settles what got worse. Start at `pairing.py`."""
