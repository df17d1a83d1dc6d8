"""A pull request gate for AI agents."""
