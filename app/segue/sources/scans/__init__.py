"""Music folders, read in place."""
