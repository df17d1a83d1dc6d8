"""Experiments and their datasets: finding, running and editing them."""
