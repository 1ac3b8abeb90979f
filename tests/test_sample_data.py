import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "sample_data"


def test_the_generator_writes_the_committed_files(tmp_path):
    for script in ("generate.py", "recipes.py"):
        subprocess.run([sys.executable, SAMPLES / script, tmp_path], check=True)
    written = sorted(tmp_path.glob("*/*"))
    assert len(written) == 14
    for path in written:
        assert path.read_bytes() == (SAMPLES / path.relative_to(tmp_path)).read_bytes()
