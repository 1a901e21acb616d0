"""Clips fetched from links and from preview providers."""
