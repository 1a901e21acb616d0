"""The Celery worker and the process that supervises it."""
