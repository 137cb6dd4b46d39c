"""Plain EASE beside its peers: `python -m benchmarks.ease PEERS_PYTHON [DATA or LIBRARY ...]`.

PEERS_PYTHON is the interpreter of another environment, with irspack, lenskit, cornac and pandas.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from scipy import sparse

import tfrec
from benchmarks.measuring import output_of, show
from tfrec.data.datasets import load_events
from tfrec.data.generated import generate

OWN = Path(os.environ.get("TFREC_DATA", "")) / "own"
DATA = {
    "ml-1m": lambda: load_events("ml-1m"),
    "ml-latest-small": lambda: load_events("ml-latest-small"),
    "lastfm": lambda: tfrec.read_interactions(OWN / "lastfm.dat"),
    "amazon": lambda: tfrec.read_interactions(OWN / "amazon-video-games.txt"),
    "generated-20m": lambda: generate(136_677, 20_108, 10**7),
}
LIBRARIES = ("tfrec", "irspack", "lenskit", "cornac")

if __name__ == "__main__":
    peers, *words = sys.argv[1:]
    for name in [name for name in DATA if name in words] or DATA:
        with tempfile.TemporaryDirectory() as folder:
            matrix, file = DATA[name]().matrix(), Path(folder) / "matrix.npz"
            sparse.save_npz(file, matrix, compressed=False)
            for library in [library for library in LIBRARIES if library in words] or LIBRARIES:
                python = sys.executable if library == "tfrec" else peers
                figures = json.loads(
                    output_of(python, Path(__file__).with_name("ease_fit.py"), library, file)
                )
                show(f"{name} {library}", figures | {"one matrix MB": 4 * matrix.shape[1] ** 2 / 1e6})
