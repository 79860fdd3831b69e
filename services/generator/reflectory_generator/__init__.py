"""Writes candidate reflections with a few-shot language model."""
