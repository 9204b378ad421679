"""Material for a course on attention: lessons to run, and exercises to write. Both return data."""
