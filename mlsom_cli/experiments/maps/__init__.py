"""`mlsom map`: one map of a table, with no labels."""
