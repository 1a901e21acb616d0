"""A listener's mixes as `.m3u` files in a folder, for MPD and other players that read them."""

# Only someone with access to the machine can put this file in a folder, and Segue writes to no other.
PERMIT = ".segue-playlists"
