"""Jellyfin, from version 10.9."""
