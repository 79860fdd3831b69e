"""The pages, by who visits them."""
