"""Limits on untrusted input, each well above real use."""

FILE_BYTES = 32 * 2**20
YAML_BYTES = 16 * 2**20
YAML_DEPTH = 100
YAML_NODES = 2_000_000  # In one file, with its aliases expanded.
PROMPT_CHARS = 32 * 2**20
TEMPLATE_STEPS = 2_000_000
REGEX_SECONDS = 2.0
REPLY_BYTES = 4 * 2**20
REPORT_BYTES = 64 * 2**20
LINK_HOPS = 40
