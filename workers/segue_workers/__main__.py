"""`python -m segue_workers [--child NAME] [QUEUE...]`, which `segue worker` and `segue serve` run."""

import argparse
import socket
import subprocess
import sys
import uuid

from segue.core.errors import Problem
from segue.core.logs import configure_logging
from segue.core.processes import follow_parent
from segue.jobs.kinds import QUEUES
from segue.server.wiring import wire
from segue.sources.fetching.settings import get_fetch_settings
from segue.sources.scans.folders import get_scan_settings
from segue.sources.servers.settings import get_server_settings
from segue_workers.supervisor import Supervisor

parser = argparse.ArgumentParser()
parser.add_argument("queues", nargs="*")
parser.add_argument("--child", metavar="NAME", help="run under `segue serve`, by this name")
options = parser.parse_args()

configure_logging()
wire()
if options.child:
    follow_parent()
try:
    # A setting that is wrong should stop the start, not each job.
    get_fetch_settings().enabled_providers()
    get_scan_settings()
    get_server_settings()
except Problem as error:
    sys.exit(f"Error: {error}")
probe = subprocess.run([sys.executable, "-P", "-m", "segue_workers.probe"], stdout=subprocess.PIPE, text=True)
if probe.returncode:
    sys.exit(probe.returncode)
device = probe.stdout.split()[-1]
name = options.child or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
Supervisor(name, options.queues or QUEUES, device).run()
