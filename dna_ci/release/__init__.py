"""Versions, publishing, overrides and permissions: what the ledger is kept for."""
