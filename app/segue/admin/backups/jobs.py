from segue.jobs.kinds import Kind

EXPORT = Kind("export", for_admins=True)
RESTORE = Kind("import-backup", for_admins=True)


def archive_name(job_id: int) -> str:
    """Among the uploads, where one that nobody fetches is swept away after an hour or two."""
    return f"incoming/export-{job_id}"
