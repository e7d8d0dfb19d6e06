"""From a lab's files to tiles and rows."""
