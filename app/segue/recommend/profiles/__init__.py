"""Listeners' taste profiles: stored, kept fresh by workers, and shown."""
