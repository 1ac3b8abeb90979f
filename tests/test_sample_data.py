import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "sample_data"


def test_the_generator_writes_the_committed_files(tmp_path):
    subprocess.run([sys.executable, SAMPLES / "generate.py", tmp_path], check=True)
    written = sorted(tmp_path.glob("*/*.csv"))
    assert len(written) == 8
    for path in written:
        assert path.read_bytes() == (SAMPLES / path.relative_to(tmp_path)).read_bytes()
