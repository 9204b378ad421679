"""Results drawn as SVG pictures."""
