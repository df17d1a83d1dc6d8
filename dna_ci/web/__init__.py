"""`dna-ci serve`: routes and forms over the pages of `report/dashboard`. Start at `server.py`."""
