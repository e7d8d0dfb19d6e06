"""The JSON API under /api, one module a topic. It holds no rules: the workflows do."""
