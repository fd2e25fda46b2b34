"""Soft actor-critic, and the robots that gather its experience."""
