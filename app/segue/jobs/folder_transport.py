"""Kombu's `filesystem://` transport, made safe: as shipped, a consumer can read a half-written message."""

import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    # Bindings stay in memory, where they cannot be left half written either.
    supports_fanout = False
    get_table = virtual.Channel.get_table
    _delete = virtual.Channel._delete

    def _put(self, queue: str, payload: Any, **_options: Any) -> None:  # type: ignore[override]
        folder = Path(self.data_folder_out)
        folder.mkdir(exist_ok=True)
        draft = folder / f"{time.time_ns()}_{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for file in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            try:
                message = file.read_bytes()
                # Of several consumers, only one can remove it.
                file.unlink()
                return loads(message)
            except (FileNotFoundError, ValueError):
                continue
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
