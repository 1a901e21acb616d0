"""The web console and the API reference: static pages over the public API."""
