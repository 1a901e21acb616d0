"""Load the network once, and print its device: `python -m segue_workers.probe`.

In a process that ends, so that the supervisor never holds the network, torch or a GPU's memory.
"""

import logging
import sys

from segue.core.errors import Problem
from segue.core.logs import configure_logging
from segue.library.analysis.model import get_model
from segue.recommend.profiles.device import eda_device

log = logging.getLogger("segue_workers")

configure_logging()
try:
    device = get_model().device
    log.info("The worker runs the network on %s and the EDAs on %s", device, eda_device())
except Problem as error:
    sys.exit(f"Error: {error}")
print(device)
