"""Running the service: keys, jobs, health, backups, erasure and evaluation."""
