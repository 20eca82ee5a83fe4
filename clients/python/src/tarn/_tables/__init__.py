"""Names and definitions of tables, as a writer needs them."""
