"""Share independent pieces of numpy work among the cores.

A worker is a fork of this process where that is safe, and otherwise a new Python. Either kind reads
pickled pieces from one pipe and answers on another, and stops when the first is closed.
"""

import _thread
import atexit
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any, NoReturn, TypeVar

from ..errors import NO_MEMORY, FootslipError
from .machine import cores, free_memory
from .watchdog import Watchdog

LEAST_PIECES = 4  # for each worker; fewer do not repay starting it
LEAST_MEMORY = 50_000_000  # unless they need this much, which takes about as long to work through
WORKER_MEMORY = 60_000_000  # with nothing to do
STOP_SECONDS = 5.0  # in which a worker must tidy up and exit
KILLED = "was killed, perhaps for lack of memory; try --jobs 1"
_READY, _RESULT, _FAULT = range(3)  # what an answer holds
_UNPICKLABLE = (pickle.PicklingError, TypeError, RecursionError)

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_share = 0  # in a worker, how many processes it may keep busy itself
_exit_functions: list[Callable[[], None]] = []


def parallel_map(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    jobs: int = 0,
    memory: Sequence[int] = (),
    more_memory: int = 0,
) -> Generator[Result | FootslipError, None, None]:
    """As `map`, but a worker that dies or stalls gives an error. Closing it stops the workers.

    `work`, the pieces and the results must pickle, and `work` must change nothing in this process
    that the caller relies on. It returns the errors that it expects, and raises only for a bug.
    With no `jobs` there is a worker for each core, if the work repays that. `memory` has the bytes
    that each piece may need, and a piece waits for others to end if there are too few. Each worker
    may need `more_memory` whatever it does.
    """
    needs = memory or [0] * len(pieces)
    most = _share or jobs or cores()
    repaid = jobs or max(len(pieces) // LEAST_PIECES, sum(needs) // LEAST_MEMORY)
    done = 0
    if (count := min(most, repaid, len(pieces))) > 1:
        pool = _Pool(work, pieces, needs, WORKER_MEMORY + more_memory, most // count)
        try:
            pool.start(count)
            while done < len(pieces) and pool.wait_for(done):
                yield pool.results.pop(done)
                done += 1
        finally:
            pool.close()
    yield from map(work, pieces[done:])  # also where no worker can be started


def at_exit(function: Callable[[], None]) -> Callable[[], None]:
    """As `atexit.register`, but workers call it too."""
    _exit_functions.append(function)
    return atexit.register(function)


def _send(pipe: IO[bytes], message: bytes) -> None:
    with suppress(OSError):  # the other side has ended, which reading from it shows
        pickle.dump(message, pipe)
        pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    try:
        return bytes(pickle.load(pipe))
    except (EOFError, OSError, MemoryError, pickle.UnpicklingError):
        return None


class _Worker:
    """Seen from its parent."""

    def __init__(
        self,
        pid: int,
        requests: IO[bytes],
        answers: IO[bytes],
        wait: Callable[[], object],
        kill: Callable[[], object],
    ) -> None:
        self.pid, self.requests, self.answers, self._wait = pid, requests, answers, wait
        self.kill, self.fate = kill, KILLED  # the second is what to say if it gives no answer
        self._listener: threading.Thread | None = None

    def listen(self, events: "SimpleQueue[tuple[_Worker, bytes | None]]") -> None:
        """Put each answer there, and None after the last. Windows cannot poll a pipe."""

        def relay() -> None:
            while answer := _receive(self.answers):
                events.put((self, answer))
            events.put((self, None))

        listener = threading.Thread(target=relay, daemon=True)
        listener.start()
        self._listener = listener

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self.requests.close()

    def end(self, seconds: float) -> None:
        """Kill it, unless it exits in that time."""
        self.ask_to_stop()
        if self._listener:
            self._listener.join(seconds)
        with suppress(OSError):
            self.kill()
            self._wait()
        if self._listener:
            self._listener.join()
        self.answers.close()


class _Pool:
    def __init__(
        self,
        work: Callable[[Any], Any],
        pieces: Sequence[Any],
        needs: Sequence[int],
        overhead: int,
        share: int,
    ) -> None:
        self._work, self._pieces, self._needs, self._share = work, pieces, needs, share
        self._overhead = overhead  # the memory of a worker that has no piece
        self._waiting = deque(range(len(pieces)))
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, int] = {}  # with the number of its piece
        self._watchdogs: dict[_Worker, Watchdog] = {}  # since each got its last piece
        self._events: SimpleQueue[tuple[_Worker, bytes | None]] = SimpleQueue()
        self._memory = free_memory()
        self.results: dict[int, Any] = {}

    def start(self, count: int) -> None:
        """As many as the system allows, which may be none."""
        before = len(self._workers)
        count = min(count, max(1, self._memory // (2 * self._overhead)))
        # Blender, macOS's libraries and other threads do not survive a fork.
        alone = "bpy" not in sys.modules and threading.active_count() == 1
        forks = sys.platform == "linux" and alone
        setup = []
        with suppress(OSError, MemoryError, *_UNPICKLABLE):
            if not forks:
                setup = [pickle.dumps((sys.path, self._share)), pickle.dumps(self._work)]
            for _ in range(count):
                self._workers.append(self._fork() if forks else _new_python())
        for worker in self._workers[before:]:
            for message in setup:
                _send(worker.requests, message)
            try:
                worker.listen(self._events)
            except RuntimeError:  # no thread is to be had
                self._remove(worker)

    def _fork(self) -> _Worker:
        (requests, to_worker), (from_worker, answers) = os.pipe(), os.pipe()
        # Or Ctrl-C could reach the copy while it would still unwind the parent's calls.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
        try:
            if not (pid := os.fork()):
                try:
                    others = [worker.requests.fileno() for worker in self._workers]
                    for descriptor in (to_worker, from_worker, *others):
                        os.close(descriptor)
                    server = _Server(os.fdopen(requests, "rb"), os.fdopen(answers, "wb"))
                    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                    server.serve(self._work, self._share)
                finally:
                    os._exit(1)
            pipes = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")
            wait, kill = partial(os.waitpid, pid, 0), partial(os.kill, pid, signal.SIGKILL)
            return _Worker(pid, *pipes, wait, kill)
        finally:
            os.close(requests)
            os.close(answers)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait_for(self, number: int) -> bool:
        """Until `results` has that piece's. False if no worker is left to do it."""
        while number not in self.results and self._workers:
            with suppress(Empty):  # on Windows, Ctrl-C cannot end a wait
                self._take(*self._events.get(timeout=0.2))
                self._hand_out()
            for worker in self._busy:
                if stall := self._watchdogs[worker].stall():
                    worker.fate = f"{stall}, and was ended"
                    worker.kill()
        return number in self.results

    def _take(self, worker: _Worker, answer: bytes | None) -> None:
        number = self._busy.pop(worker, None)
        if answer is None:
            self._remove(worker)
            if number is not None:
                self.results[number] = FootslipError(f"the process that worked on it {worker.fate}")
                if self._waiting:
                    self.start(1)
            return
        kind, value = pickle.loads(answer)
        if kind == _FAULT:
            raise RuntimeError(f"a worker failed:\n{value}")
        if number is not None:
            self.results[number] = value
        self._idle.append(worker)

    def _hand_out(self) -> None:
        while self._idle and self._waiting:
            need = sum(self._needs[k] for k in (*self._busy.values(), self._waiting[0]))
            if self._busy and need + len(self._workers) * self._overhead > self._memory:
                return
            worker = self._idle.pop()
            self._busy[worker] = number = self._waiting.popleft()
            self._watchdogs[worker] = Watchdog(worker.pid)
            _send(worker.requests, pickle.dumps(self._pieces[number]))

    def _remove(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        if worker in self._idle:
            self._idle.remove(worker)
        worker.end(0)

    def close(self) -> None:
        for worker in self._workers:
            worker.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for worker in self._workers:
            worker.end(max(0, deadline - time.monotonic()))


def _new_python() -> _Worker:
    from .process import python_on_pipes  # which a fork need not import

    process = python_on_pipes("jobs.parallel")
    assert process.stdin and process.stdout
    return _Worker(process.pid, process.stdin, process.stdout, process.wait, process.kill)


def main(_: list[str]) -> None:
    """A new Python's start. Nothing else in it may read or write the pipes."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    server = _Server(requests, answers)
    place, work = _receive(requests), _receive(requests)
    if place and work:
        sys.path[:], share = pickle.loads(place)
        server.serve(pickle.loads(work), share)


class _Server:
    """A worker's own side. Its parent answers Ctrl-C, and then closes the pipe."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers, self._working = requests, answers, False
        self._pieces: SimpleQueue[bytes | None] = SimpleQueue()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, self._interrupt)

    def serve(self, work: Callable[[Any], Any], share: int) -> NoReturn:
        global _share
        _share = share
        try:
            threading.Thread(target=self._listen, daemon=True).start()
            _send(self._answers, pickle.dumps((_READY, None)))
            while piece := self._pieces.get():
                self._working = True
                answer = _answer(work, piece)
                self._working = False
                _send(self._answers, answer)
        finally:
            try:
                for function in _exit_functions:
                    function()
            finally:
                os._exit(0)

    def _interrupt(self, *_: object) -> None:
        """Once only, so that the work can remove its drafts."""
        if self._working:
            self._working = False
            raise KeyboardInterrupt

    def _listen(self) -> None:
        while piece := _receive(self._requests):
            self._pieces.put(piece)
        self._pieces.put(None)
        _thread.interrupt_main(signal.SIGTERM)
        time.sleep(STOP_SECONDS)  # a parent that was killed cannot end it
        os._exit(1)


def _answer(work: Callable[[Any], Any], piece: bytes) -> bytes:
    try:
        return pickle.dumps((_RESULT, work(pickle.loads(piece))))
    except MemoryError:
        return pickle.dumps((_RESULT, FootslipError(NO_MEMORY)))
    except Exception:
        import traceback

        return pickle.dumps((_FAULT, traceback.format_exc()))
