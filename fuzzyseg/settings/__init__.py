"""Defaults, ranges and help for every setting. The command line builds its options from these."""
