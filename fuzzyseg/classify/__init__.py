"""The granular-prototype classifier, on tables and images."""
