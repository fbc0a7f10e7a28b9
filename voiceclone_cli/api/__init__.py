"""What each command does, as a function from paths and settings to a result."""
