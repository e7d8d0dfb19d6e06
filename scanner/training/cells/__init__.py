"""Classifiers of single cells: their labelled pictures, their fitting and their scoring."""
