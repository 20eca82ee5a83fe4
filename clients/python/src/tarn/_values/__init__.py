"""A table's columns as Arrow types, and their values in the API's wire form."""
