"""Runs a script, then writes the process's peak memory in bytes to descriptor 3."""

import os
import resource
import runpy
import sys

del sys.argv[0]
sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
unit = 1 if sys.platform == "darwin" else 1024
os.write(3, str(unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss).encode())
