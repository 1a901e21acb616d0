"""Segue: the API, its services and the command line."""
