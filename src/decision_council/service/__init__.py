"""Every operation that a front end offers, written once. Start at core.py."""
