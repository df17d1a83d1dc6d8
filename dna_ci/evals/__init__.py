"""Prompts to results: checks, targets, sampling and the reply cache."""
