"""Settings, errors, logs, secrets, storage and processes: what every other part uses."""
