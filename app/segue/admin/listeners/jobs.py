from segue.jobs.kinds import Kind

# Its params list the listeners' ids until it no longer needs them. Compacting a database reports no progress.
CLEAN_UP = Kind("erasure", patience=60, for_admins=True)
