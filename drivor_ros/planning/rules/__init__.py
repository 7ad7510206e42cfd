"""One file for each rule. `planning/choice.py` lists them in order."""
