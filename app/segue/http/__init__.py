"""What every route shares: callers, access rules, paging and error bodies."""
