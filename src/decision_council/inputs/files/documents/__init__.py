"""Documents, as a person looking at them would see them. Each format's module has a `read`."""
