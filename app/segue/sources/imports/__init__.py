"""Imports of songs, plays and listening histories, as jobs."""
