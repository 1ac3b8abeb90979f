"""Stage 5: how a result compares with the truth. Nothing else in dhat reads the truth."""
