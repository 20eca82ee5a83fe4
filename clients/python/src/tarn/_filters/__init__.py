"""The constants of a filter, and how a column is compared with them."""
