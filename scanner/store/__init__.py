"""The database and the tile files beside it."""
