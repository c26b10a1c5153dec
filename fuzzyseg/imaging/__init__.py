"""Images: reading, value tables, noise and filters."""
