"""The dashboard, a static site. Start at `pages.py`."""
