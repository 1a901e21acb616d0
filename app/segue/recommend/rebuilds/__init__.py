"""Rebuilding profiles and the ranking snapshot, when asked or when the data has moved on."""
