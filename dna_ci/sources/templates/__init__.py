"""Fills prompts, messages and cases with variables. Imported only where there are some."""
