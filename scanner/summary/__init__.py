"""From cells to a slide's result."""
