"""Artists and albums: finding them, and ranking them by their songs."""
