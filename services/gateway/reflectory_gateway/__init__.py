"""The public routes and the generate-then-filter loop."""
