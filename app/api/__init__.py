"""What every route shares: access rules, error bodies and the application itself."""
