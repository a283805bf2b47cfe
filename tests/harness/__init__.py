"""Runs the built drylaunch on whole programs. docs/contributing.md describes their format."""
