from app.jobs.kinds import Kind

REFRESH_PLAYED = Kind("refresh-played", "app.listeners.played:refresh_played")
