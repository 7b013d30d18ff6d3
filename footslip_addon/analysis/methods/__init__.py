"""A draft of a paper's methods and results, with a module for each paragraph."""
