"""Reading tables, and the versioned files between the stages."""
