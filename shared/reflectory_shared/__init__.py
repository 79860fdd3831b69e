"""What the services and the client have in common."""
