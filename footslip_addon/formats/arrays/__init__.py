"""Motion in arrays: joint positions, the features of HumanML3D, and SMPL parameters."""
