"""A study file's `[compare]`: its methods, their files, and the prompts that those show."""
