"""The steps by which `find_humanoid` finds each part of a body."""
