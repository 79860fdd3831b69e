"""The adapter that ships for the default model, with its model card."""

from pathlib import Path

GENERATOR = Path(__file__).with_name("reflectory-generator")
