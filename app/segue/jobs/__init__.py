"""Long work. The database holds every job; the broker only wakes a worker."""
