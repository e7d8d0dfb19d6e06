"""Pixels: encoding, correction and quality."""
