"""Cleaning and reducing the Million Song Dataset's Taste Profile, as the study did."""
