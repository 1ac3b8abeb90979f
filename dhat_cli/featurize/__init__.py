"""Stage 3: the similarities of each candidate pair."""
