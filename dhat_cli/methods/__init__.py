"""Each method is one choice within every stage. Both follow `stages.Matcher`."""
