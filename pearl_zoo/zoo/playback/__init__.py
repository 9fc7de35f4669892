"""Loads trained agents, plays them and records videos."""
