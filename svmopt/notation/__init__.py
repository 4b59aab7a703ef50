"""Print optimisation problems as mathematics: text in a terminal, LaTeX in a notebook."""
