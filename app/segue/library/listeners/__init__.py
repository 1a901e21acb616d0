"""Listeners, their plays and their ratings."""
