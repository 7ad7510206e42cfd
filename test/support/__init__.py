import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("DRIVOR_SHARED", ROOT.parent / "shared")).absolute()
