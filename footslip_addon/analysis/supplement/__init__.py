"""What a paper's supplement needs, with nothing that names a participant."""
