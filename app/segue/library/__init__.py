"""Songs, listeners and what is heard in the audio."""
