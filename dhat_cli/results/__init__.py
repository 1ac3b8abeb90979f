"""What is made from a decision: the output tables, a merged table, explanations and a report."""
