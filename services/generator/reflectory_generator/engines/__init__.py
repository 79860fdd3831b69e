"""Ways to run a local model. Each gives the next logits for a batch of prompts."""
