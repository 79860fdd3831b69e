"""The reflection quality classifier (RQC) and its weights."""
