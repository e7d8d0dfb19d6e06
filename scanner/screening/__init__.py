"""From a tile to its cells."""
