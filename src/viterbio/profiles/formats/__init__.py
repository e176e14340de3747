"""Files of profiles and of their hits."""
