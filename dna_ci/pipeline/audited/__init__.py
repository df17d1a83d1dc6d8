"""What writes or reads the ledger: publishing, overrides, recorded runs and the dashboard."""
