"""One file for each rule. `planning/rulebook.py` lists them in order."""
