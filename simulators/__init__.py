"""A virtual microscope, for use with no hardware."""
