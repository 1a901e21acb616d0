"""Parsers of listening-history exports. Files in, plain listens out."""
