"""YAML within limits and with positions, the errors of its schema, and typed JSON."""
