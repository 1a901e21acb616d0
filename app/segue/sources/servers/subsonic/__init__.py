"""Subsonic and OpenSubsonic servers, such as Navidrome."""
