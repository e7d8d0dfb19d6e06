"""Stages and cameras behind two small protocols."""
