"""Watching, cancelling and retrying jobs."""
