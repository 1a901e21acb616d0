from segue.jobs.kinds import Kind

IMPORT_SONGS = Kind("import-songs")
IMPORT_PLAYS = Kind("import-plays")
IMPORT_HISTORY = Kind("import-history")
