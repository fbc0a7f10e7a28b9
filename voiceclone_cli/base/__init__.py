"""What every layer needs: errors and events, bounded input, atomic output, and the cache."""
