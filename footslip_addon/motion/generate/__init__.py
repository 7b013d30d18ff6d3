"""A generated walk and hop, which have no slip."""
