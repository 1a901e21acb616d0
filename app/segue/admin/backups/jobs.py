from segue.jobs.kinds import Kind

EXPORT = Kind("export", for_admins=True)
RESTORE = Kind("import-backup", for_admins=True, holds_writes="A backup is being restored")

# Among the uploads, where one that nobody fetches is swept away after an hour or two.
ARCHIVE_PREFIX = "incoming/export-"


def archive_name(job_id: int) -> str:
    return f"{ARCHIVE_PREFIX}{job_id}"
