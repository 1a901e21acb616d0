"""From an audio file to its genres, embedding, tempo, energy, moods and kind. No HTTP, SQL or Celery here."""
