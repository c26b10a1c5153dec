"""From an image to labels, and from labels to scores."""
