"""Flags, commands, terminal output and the report."""
