"""Documents to prompts, with the source of each span. Touches no disk, network or environment."""
