"""How each question looks in a terminal: a file under its name, with a function `draw(focus, found, width)`."""
