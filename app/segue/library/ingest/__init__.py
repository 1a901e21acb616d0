"""Writing songs, with all that follows: matching listens and asking for analysis."""
