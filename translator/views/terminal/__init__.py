"""Results drawn for a terminal, with Rich."""
