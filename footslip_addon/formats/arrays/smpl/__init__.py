"""The parameters of SMPL, SMPL-H and SMPL-X."""
