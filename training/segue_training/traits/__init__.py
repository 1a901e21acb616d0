"""Fit and score the heads that hear tempo, moods and speech: `segue.audio.traits`."""
