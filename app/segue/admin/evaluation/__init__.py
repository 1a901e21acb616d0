"""Offline evaluation of the engine on a user's own files."""
