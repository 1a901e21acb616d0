"""Alembic migrations. They only go forward: to go back, restore a backup."""
