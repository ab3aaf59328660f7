"""The method itself. Pure: no I/O beyond its own templates, no clock, no ambient randomness."""
