"""Making the weights. This is the only part that imports torch."""
