"""Fix one step or a range of frames, with a button or with the mouse."""
