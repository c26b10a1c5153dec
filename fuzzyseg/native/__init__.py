"""Running numba kernels: compiling, caching and threads."""
