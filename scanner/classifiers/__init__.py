"""From a table or crops to kinds and scores."""
