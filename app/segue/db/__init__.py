"""The database: tables, transactions and what differs between SQLite and PostgreSQL."""
