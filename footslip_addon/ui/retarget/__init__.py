"""The Retarget panel, its bone map and its operators."""
