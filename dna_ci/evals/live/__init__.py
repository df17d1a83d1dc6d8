"""Targets and judges that cost time or money."""
