"""Bytes to documents and diagnostics. Touches no disk, network or environment."""
