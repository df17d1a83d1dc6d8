"""A `Report` as text, in each format. Touches no disk, network or environment."""
