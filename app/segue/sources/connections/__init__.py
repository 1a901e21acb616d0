"""Listeners' logins to other services: a Subsonic server, and ListenBrainz."""
