"""Stage 1: what each column holds, and which columns are compared."""
