"""From an instrument to tiles."""
