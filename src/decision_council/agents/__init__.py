"""Councils inside other people's agents: step mode, the skill, the single prompt and the MCP server."""
