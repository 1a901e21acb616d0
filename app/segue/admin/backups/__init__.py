"""Backups: everything written to open files, and read back into an empty service."""
