"""What every kind of connection shares: its stored login, its job's schedule, and calls to its far end."""
