"""Key a rig's controls so that its whole body plays a clip."""
