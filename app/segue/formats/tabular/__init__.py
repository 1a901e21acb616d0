"""Readers of song and play tables as people save them. Files in, validated frames out."""
