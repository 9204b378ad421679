"""The sentence that the starter is built to teach, and never contains."""

EXAMPLE = "The animal didn't cross the street because it was too tired"
