"""From the chair's reply to the verdict that is kept: figures filled in, checks, and confidence."""
