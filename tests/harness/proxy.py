"""A TCP proxy on loopback that can fall silent, as one does that has lost its state."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self.target_port, self.listener = target_port, socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.forwards_new, self.sockets, self.silent = True, [], set()
        threading.Thread(target=self.accept, daemon=True).start()

    def fall_silent(self):
        self.forwards_new = False
        self.silent.update(self.sockets)

    def accept(self):
        with suppress(OSError):
            while True:
                caller = self.listener.accept()[0]
                self.sockets.append(caller)
                if self.forwards_new:
                    target = socket.create_connection(("127.0.0.1", self.target_port))
                    self.sockets.append(target)
                    for ends in ((caller, target), (target, caller)):
                        threading.Thread(target=self.forward, args=ends, daemon=True).start()

    def forward(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self.silent:
                    sink.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self.listener, *self.sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
