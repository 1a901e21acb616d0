"""Songs, plays and ratings from a music server, and mixes back to it as playlists.

`protocol` says what a kind of server must supply, and each kind has a folder. The rest is written once.
"""
