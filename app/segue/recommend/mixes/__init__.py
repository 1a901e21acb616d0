"""Saved queries that refresh on a schedule, and song radio."""
