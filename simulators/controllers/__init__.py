"""Simulated stage controllers, written from each protocol."""
