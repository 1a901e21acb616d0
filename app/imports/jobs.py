from app.jobs.kinds import Kind

IMPORT_SONGS = Kind("import-songs", "app.imports.songs:import_songs")
IMPORT_PLAYS = Kind("import-plays", "app.imports.plays:import_plays")
IMPORT_HISTORY = Kind("import-history", "app.imports.history:import_history")
