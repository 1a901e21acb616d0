"""Every kind of connection in one place: the routes that they share, and what they add to the service."""
