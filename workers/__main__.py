"""`python -m workers [--name NAME] [QUEUE...]`, which `segue worker` and `segue serve` run."""

import argparse
import logging
import socket
import sys
import uuid

from app.audio.errors import ModelError
from app.audio.model import GenreModel
from app.jobs.kinds import QUEUES
from app.logs import configure_logging
from app.processes import stop_with_parent
from app.settings import get_settings
from workers.supervisor import Supervisor

parser = argparse.ArgumentParser()
parser.add_argument("queues", nargs="*")
parser.add_argument("--child", metavar="NAME", help="run under `segue serve`, by this name")
options = parser.parse_args()

configure_logging()
if options.child:
    stop_with_parent()
try:
    device = GenreModel(get_settings().model, get_settings().device).device
except ModelError as error:
    sys.exit(str(error))
logging.getLogger("workers").info(
    "The worker runs its network on the %s", "GPU" if device == "cuda" else "CPU"
)
name = options.child or f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
Supervisor(name, options.queues or QUEUES, device).run()
