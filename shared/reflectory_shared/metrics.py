"""Prometheus metrics. Every label comes from a fixed set, never from a request's text."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 300)

REQUEST_SECONDS = Histogram(
    "reflectory_request_seconds", "Time to answer.", ["route", "status"], buckets=_SECONDS
)
STAGE_SECONDS = Histogram(
    "reflectory_stage_seconds", "Time in a model and its queue.", ["stage"], buckets=_SECONDS
)
ATTEMPTS = Histogram("reflectory_attempts", "Candidates for a reply.", buckets=range(6))
REPLIES = Counter("reflectory_replies", "Replies by their status.", ["status"])
FAULTS = Counter("reflectory_faults", "Reasons for which candidates were rejected.", ["code"])
ERRORS = Counter("reflectory_errors", "Problem documents by their code.", ["code"])
QUEUE_DEPTH = Gauge("reflectory_queue_depth", "Callers waiting for a model.", ["queue"])
BATCH_SIZE = Histogram(
    "reflectory_batch_size", "Items in a batch.", ["queue"], buckets=(1, 2, 4, 8, 16, 32, 64)
)
