"""The command line. It parses and prints; it computes nothing."""
