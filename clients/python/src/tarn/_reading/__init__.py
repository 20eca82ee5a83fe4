"""Turns the files and inlined rows of a plan, or of a page of changes, into Arrow arrays."""
