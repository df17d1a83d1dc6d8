"""Turns a promptfoo config into a suite file. It reads files, and runs none."""
