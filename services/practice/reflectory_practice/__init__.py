"""The playground and the course app. It is a client of the gateway."""
