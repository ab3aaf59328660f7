"""Councils inside other people's agents: step mode, the skill and the single prompt."""
