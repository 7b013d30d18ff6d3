"""How far each step slips, and whether a viewer would notice."""
