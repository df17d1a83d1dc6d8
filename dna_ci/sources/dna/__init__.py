"""DNA scopes as a source. Start at `scope.py`."""
