"""Turns the data that a caller gives into Arrow arrays of a table's types."""
