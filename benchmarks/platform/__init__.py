"""How long people wait, and what that costs. docs/operators/performance.md has the method."""
