"""The ListenBrainz API that players scrobble to, and the relay that passes their listens on."""
