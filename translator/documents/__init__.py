"""Files and lines of real text to sentences and back, with warnings about the result."""
