"""Runs what models write: scripts in a sandbox, SQL on the attached tables, and the decision model."""
