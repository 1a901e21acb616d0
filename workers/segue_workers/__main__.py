"""`python -m segue_workers [--child NAME] [QUEUE...]`, which `segue worker` and `segue serve` run."""

import argparse
import logging
import socket
import sys
import uuid

from segue.core.errors import Problem
from segue.core.logs import configure_logging
from segue.core.processes import follow_parent
from segue.jobs.kinds import QUEUES
from segue.library.analysis.model import get_model
from segue.recommend.profiles.device import eda_device
from segue.server.wiring import wire
from segue.sources.fetching.settings import get_fetch_settings
from segue.sources.scans.folders import get_scan_settings
from segue.sources.servers.settings import get_server_settings
from segue_workers.supervisor import Supervisor

log = logging.getLogger("segue_workers")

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
    device = get_model().device
    log.info("The worker runs the network on %s and the EDAs on %s", device, eda_device())
except Problem as error:
    sys.exit(f"Error: {error}")
get_model.cache_clear()
name = options.child or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
Supervisor(name, options.queues or QUEUES, device).run()
