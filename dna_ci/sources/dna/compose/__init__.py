"""Composes prompts as DNA does, with the source of each span."""
