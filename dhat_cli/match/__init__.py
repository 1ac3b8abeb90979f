"""Stage 4: scores, links and clusters."""
