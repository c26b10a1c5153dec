"""Fuzzy c-means on weighted samples."""
