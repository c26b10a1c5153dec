"""Population searches: one driver, and a step for each method."""
