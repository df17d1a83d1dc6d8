"""Base and head results to one `Report`. Touches no disk, network or environment."""
