"""The pages of the dashboard, for the server and the static site. Start at `frame.py`."""
