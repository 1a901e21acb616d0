"""Named spots in an app: their options, the lists shown there, and how often those are played."""
