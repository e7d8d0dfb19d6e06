"""Stage controllers: each module holds one dialect."""
