"""Songs, plays and ratings from a Subsonic server, and mixes back to it as playlists."""
