"""Timing fuzzyseg on the machine at hand."""
