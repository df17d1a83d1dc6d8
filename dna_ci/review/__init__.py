"""Explains a change to its reviewer: the prompt diff, blame, coverage and starter cases."""
