"""Open-loop evaluation on bags, its report, and what builds on its saved outputs."""
