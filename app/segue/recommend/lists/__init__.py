"""Lists of songs: the snapshot that they are ranked from, and the routes that serve them."""
