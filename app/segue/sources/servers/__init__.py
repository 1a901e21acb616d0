"""Songs, plays and ratings from a music server, and mixes back to it as playlists."""
