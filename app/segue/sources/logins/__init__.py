"""Every kind of connection in one place: the routes that manage them, and what they add to the service."""
