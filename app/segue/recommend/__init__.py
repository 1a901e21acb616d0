"""Profiles, lists and mixes, and the rebuilds that keep them fresh."""
