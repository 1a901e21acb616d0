"""One API process, on the socket that `segue serve` hands it: `python -m segue.server FD`."""

import gc
import socket
import sys

import uvicorn

from segue.core import storage
from segue.core.logs import configure_logging
from segue.core.processes import GRACE_S, follow_parent
from segue.recommend.lists.warming import keep_warm
from segue.server.application import create_app
from segue.server.protocol import LimitedProtocol, allow_more_files

configure_logging()
allow_more_files()
config = uvicorn.Config(
    create_app(),
    log_config=None,
    access_log=False,
    server_header=False,
    http=LimitedProtocol,
    ws="none",
    timeout_graceful_shutdown=GRACE_S - 2,
)
# What is loaded now lives as long as the process; the collector need not stall requests to look at it.
gc.freeze()
follow_parent()
storage.keep_temporary_files_in_scratch()
keep_warm()
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
