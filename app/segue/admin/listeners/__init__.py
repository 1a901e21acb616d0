"""All that is kept about a listener: exporting it, and erasing it."""
