from segue.jobs.kinds import Kind

# One step of a build over millions of songs can run for a long time without a word.
SNAPSHOT = Kind("snapshot", patience=60)
