"""Reading, writing and analysing sound."""
