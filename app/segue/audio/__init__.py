"""From an audio file to genre probabilities and an embedding. No HTTP, SQL or Celery here."""
