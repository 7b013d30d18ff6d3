"""Read and write BVH."""
