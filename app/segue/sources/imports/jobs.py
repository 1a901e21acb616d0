from sqlalchemy import Column

from segue.jobs.kinds import Kind

IMPORT_SONGS = Kind("import-songs")
IMPORT_PLAYS = Kind("import-plays")
IMPORT_HISTORY = Kind("import-history")


# Columns that hold the keys of scanned and synced songs, which no import withdraws. Filled by
# `segue.server.wiring`.
SONGS_OF_OTHER_SOURCES: list[Column[int]] = []
