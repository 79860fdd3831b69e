"""Model-written inputs and model-labelled generator output."""
