"""Runs a tree's own Python for Brine. src/extensions/python is the other end."""
