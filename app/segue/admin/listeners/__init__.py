"""All that is kept about a listener: exporting it, importing it again, merging it and erasing it."""
