"""Running one command over many inputs."""
