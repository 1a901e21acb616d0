class TrainingError(ValueError):
    """The data or the options do not allow training. The message is meant for the user."""
