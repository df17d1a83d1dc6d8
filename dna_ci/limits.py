"""Limits on untrusted input, each well above real use."""

FILE_BYTES = 32 * 2**20
YAML_BYTES = 16 * 2**20
YAML_DEPTH = 100
YAML_NODES = 1_000_000  # In one file, with its aliases expanded.
BUNDLE_LINES = 250_000  # In a body that is split into rules. Longer prose is traced as one part.
SUITE_CASES = 100_000
FAULTS = 1000  # Of one sort in one document. Nobody reads more.
GUESSES = 20  # Each "did you mean" for a name in a list compares it with every known name.
PROMPT_CHARS = 32 * 2**20
ALL_PROMPTS_BYTES = 256 * 2**20  # In memory, for each commit that a run reads.
TEMPLATE_STEPS = 2_000_000
TEMPLATE_TOKENS = 250_000
TEMPLATE_SECONDS = 5.0  # For one Jinja rendering. All of a commit's have twice that, and 5 ms each.
TEMPLATE_BYTES = 2**30  # The memory of the process that renders Jinja.
TEMPLATE_FILES = 1000  # That one prompt may include.
REGEX_SECONDS = 2.0
REGEX_CHARS = 100_000
SCHEMA_SECONDS = 5.0
# The limits above count processor time, so that a busy runner cannot make quick work look slow.
# This one counts the time on the clock, for work that stalls.
STALLED_SECONDS = 60.0
SLOW_CHECKS = 2  # After these no more are tried, or a thousand of them would take half an hour.
CHECK_DEPTH = 5  # Of `any_of` and `all_of`, one inside another.
RUBRIC_BYTES = 64 * 2**10
REPLY_BYTES = 4 * 2**20
REPORT_BYTES = 64 * 2**20
LINK_HOPS = 40
