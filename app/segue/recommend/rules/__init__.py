"""What each listener keeps out of all their lists."""
