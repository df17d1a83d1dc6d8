"""The plain values that every other package speaks of."""
