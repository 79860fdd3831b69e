"""Alembic runs this, on the connection that `database.py` hands it."""

from alembic import context

context.configure(context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
