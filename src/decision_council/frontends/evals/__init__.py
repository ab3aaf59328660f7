"""Measures whether a council beats simpler ways of spending the same tokens."""
