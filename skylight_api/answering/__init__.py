"""Turns a query into its answer, in the same way for every source of data."""
