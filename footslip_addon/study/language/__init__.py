"""What participants read, in each language: a TOML file of sentences for each."""
