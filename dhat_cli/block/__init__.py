"""Stage 2: the pairs of records that are worth comparing."""
