"""Every operation that a front end offers, written once."""
