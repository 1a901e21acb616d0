"""The HTTP application, the console, and the lists that join every part together."""
