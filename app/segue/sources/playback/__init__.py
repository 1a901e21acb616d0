"""What a player needs beside a song's audio: its cover, and whether this key can play it."""
