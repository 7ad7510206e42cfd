"""Named sets of the six weights, in the order of `SUB_SCORES`."""

STYLES: dict[str, tuple[float, ...]] = {
    "balanced": (1, 1, 1, 5, 5, 2),
    # From closed-loop sweeps with the demo checkpoint: see docs/style.md.
    "cautious": (5, 3, 2, 20, 1, 6),
    "comfortable": (1, 1, 1, 2, 1, 40),
    "assertive": (1, 1, 1, 1, 20, 0.5),
    # The paper's.
    "navsim_v1": (1, 1, 0, 5, 5, 2),
    "navsim_v2": (10, 13, 6, 14, 15, 2),
}
DEFAULT_STYLE = "balanced"
CUSTOM = "custom"
