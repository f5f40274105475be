"""An event loop on a thread of its own, so that no agent that the page drives can stall the gateway."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from coatcheck.model.errors import CoatcheckError

T = TypeVar("T")


class BackgroundLoop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        # The default handler prints tracebacks, which may quote content.
        self._loop.set_exception_handler(lambda *_: None)
        self._is_closing, self._lock = False, threading.Lock()
        self._thread = threading.Thread(target=self._loop.run_forever, name="chats", daemon=True)
        self._thread.start()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs it on the loop, and waits for it. From any other thread."""
        with self._lock:
            if self._is_closing:
                work.close()
                raise CoatcheckError("the viewer is closing")
            result = asyncio.run_coroutine_threadsafe(work, self._loop)
        return result.result()

    def close(self, *last_work: Coroutine[Any, Any, None]) -> None:
        with self._lock:
            self._is_closing = True
        asyncio.run_coroutine_threadsafe(_finish(last_work), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _finish(last_work: tuple[Coroutine[Any, Any, None], ...]) -> None:
    await asyncio.gather(*last_work, return_exceptions=True)
    # A caller that still waits must get an answer before the loop stops, or its thread would wait for ever.
    rest = asyncio.all_tasks() - {asyncio.current_task()}
    for task in rest:
        task.cancel()
    await asyncio.gather(*rest, return_exceptions=True)
