"""Run one command and print its cost: launch.py TIMEOUT COMMAND...

A process inherits its parent's peak memory, so it is started from this small one.
"""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
try:
    done = subprocess.run(
        sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=float(sys.argv[1])
    )
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    error = (last_line or f"exit status {done.returncode}") if done.returncode else ""
except subprocess.TimeoutExpired:
    error = f"stopped after {sys.argv[1]} s"
wall = time.perf_counter() - start
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([wall, used.ru_utime + used.ru_stime, peak, error]))
