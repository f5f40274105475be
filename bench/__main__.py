"""Runs the named benchmarks, or all, one process each."""

import os
import platform
import subprocess
import sys

ALL = ("latency", "streams", "footprint", "scale", "history", "imports", "viewer", "tasks", "destinations")

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
failed = []
for name in sys.argv[1:] or ALL:
    print(f"\n## {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"bench.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
