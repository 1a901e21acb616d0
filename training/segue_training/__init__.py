"""Define, train, score and export the genre networks. Needs the `train` extra."""
