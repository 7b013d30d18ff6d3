"""Read and write study files."""
