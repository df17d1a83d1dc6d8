"""GitHub: from an event to commits, and from a report to a comment, summary and outputs."""
