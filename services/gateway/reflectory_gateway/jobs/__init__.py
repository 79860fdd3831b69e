"""Bulk work: its routes, its state in Redis, and the worker that does it."""
