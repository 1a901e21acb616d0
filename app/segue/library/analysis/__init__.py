"""Turning uploaded audio into vectors, on workers."""
