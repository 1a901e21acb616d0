"""Where songs and listens come from."""
