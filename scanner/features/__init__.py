"""From an image and its labels to a table."""
