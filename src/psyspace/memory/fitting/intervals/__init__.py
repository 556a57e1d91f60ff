"""Standard errors and intervals of a memory model's parameters."""
