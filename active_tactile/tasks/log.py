"""A taught task on disk: an append-only file of JSON lines, from which the learner is rebuilt."""

import codecs
import fcntl
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from active_tactile.errors import InputError
from active_tactile.resources import user_path
from active_tactile.tasks.events import (
    Added,
    Answered,
    Discarded,
    Event,
    Recalled,
    Removed,
    Renamed,
    Shown,
    Told,
)
from active_tactile.tasks.questions import ADVERBS, PREREQUISITE, RULES, Question, names_enough

FORMAT = "active_tactile task log"
VERSION = 3
MAX_BYTES = 2**28
# The version that brought each key. An older log is marked with it when it first gets one.
_SINCE = {"replaces": 2, "discard": 2, "rename": 2, "remove": 2, "rule": 3, "tell": 3}
_OPENING = json.dumps({"format": FORMAT})[:-1].encode()


@dataclass(frozen=True)
class Entry:
    """One line: an event, or None to undo the latest. `request_id` is its sender's name for it."""

    event: Event | None
    request_id: str = ""


class TaskLog:
    """An open log, which no other teacher can open until it is closed or its process dies."""

    def __init__(self, path: Path, task: str, steps: list[str], read_only: bool = False) -> None:
        """One that is `read_only` must exist, takes no entries, and keeps nobody out."""
        self.first_steps = tuple(steps)  # Those with which the log began, if it says.
        self.path, self._version = user_path(path).resolve(), VERSION
        # The bytes that are whole lines, and the newline that the last of them may lack.
        self._size: int = 0
        self._lead: bytes = b""
        if read_only and not self.path.exists():
            raise InputError(f"there is no log {self.path}; teach the task first, or name its log")
        self._file = self.path.open("rb" if read_only else "a+b", buffering=0)
        try:
            if not read_only:
                self._lock()
            self.entries = self._read(task)
            if not (self._size or read_only):
                self._write({"format": FORMAT, "version": VERSION, "task": task, "steps": steps})
                folder = os.open(self.path.parent, os.O_RDONLY)
                os.fsync(folder)
                os.close(folder)
        except BaseException:
            self.close()
            raise

    def append(self, entry: Entry) -> None:
        """Return once the entry is on disk. After an OSError, the log is as it was."""
        record = _encode(entry.event)
        if self._version < (version := max(_SINCE.get(key, 1) for key in record)):
            self._raise_version(version)
        self._write(record | ({"id": entry.request_id} if entry.request_id else {}))
        self.entries.append(entry)

    def close(self) -> None:
        self._file.close()

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"someone else is teaching into {self.path}; stop them, or use another log"
            ) from None

    def _raise_version(self, version: int) -> None:
        """Versions only add kinds of lines, so the migration is one digit of the header."""
        with self.path.open("r+b") as file:
            if digit := re.search(rb'"version"\s*:\s*(\d)', file.readline()):
                os.pwrite(file.fileno(), b"%d" % version, digit.start(1))
                os.fsync(file.fileno())
        self._version = version

    def _write(self, record: dict[str, Any]) -> None:
        line = self._lead + json.dumps(record, ensure_ascii=False).encode() + b"\n"
        try:
            self._file.truncate(self._size)  # Drops a line that a crash or a full disk cut short.
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
            os.fsync(self._file.fileno())
        except OSError as error:
            self._file.truncate(self._size)
            error.filename = str(self.path)
            raise
        self._size, self._lead = self._size + len(line), b""

    def _read(self, task: str) -> list[Entry]:
        if self.path.stat().st_size > MAX_BYTES:
            raise InputError(f"{self.path} is over {MAX_BYTES >> 20} MB, too large for a task log")
        data = self.path.read_bytes()
        if not _OPENING.startswith(data.removeprefix(codecs.BOM_UTF8)[: len(_OPENING)]):
            raise InputError(f"{self.path} is not a task log; name another file")
        *lines, tail = re.split(rb"\r\n?|\n", data)
        self._size = len(data) - len(tail)
        if _is_whole(tail):  # An editor may have dropped the last newline.
            lines.append(tail)
            self._size, self._lead = len(data), b"\n"

        entries = []
        for number, line in enumerate(lines, 1):
            try:
                if number == 1:
                    self._check(json.loads(line), task)
                elif line.strip():
                    record = json.loads(line)
                    entries.append(Entry(_decode(record), str(record.get("id", ""))))
            except InputError:
                raise
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                raise InputError(
                    f"{self.path}, line {number}: the log is damaged; mend or delete that line"
                ) from None
        return entries

    def _check(self, header: dict[str, Any], task: str) -> None:
        self._version = header["version"]
        if self._version > VERSION:
            raise InputError(
                f"{self.path} has format version {header['version']}, and this release reads up "
                f"to {VERSION}; update active_tactile"
            )
        self.first_steps = _names(header.get("steps", [*self.first_steps]))
        if header["task"] != task:
            raise InputError(
                f"{self.path} is the log of the task {header['task']!r}, not {task!r}; "
                "use another log"
            )


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _encode(event: Event | None) -> dict[str, Any]:
    match event:
        case Shown(step, Question() as question):
            return {"step": step} | _encode_question(question)
        case Told(question, answer):
            return {"tell": answer} | _encode_question(question)
        case Shown(step):
            return {"step": step}
        case Answered(answer):
            return {"answer": answer}
        case Added(step, phrase):
            return {"add": step, "phrase": phrase}
        case Recalled(demonstrations, source, replaces):
            table = {"demonstrations": demonstrations, "source": source, "replaces": replaces}
            return {key: value for key, value in table.items() if value or key == "demonstrations"}
        case Discarded(number):
            return {"discard": number}
        case Renamed(step, name):
            return {"rename": step, "to": name}
        case Removed(step):
            return {"remove": step}
    return {"undo": True}


def _encode_question(question: Question) -> dict[str, Any]:
    if not question.is_habit:
        return {"rule": question.kind, "steps": question.options}
    habit = {"after": question.after, "options": question.options, "adverb": question.adverb}
    return {"question": habit}


def _decode_question(record: Any) -> Question | None:
    match record:
        case {"question": {"after": str() | None as after, "options": options, "adverb": adverb}}:
            kind = "frequency" if adverb else "disambiguation"
            if adverb not in (None, *ADVERBS) or len(set(options)) != (1 if adverb else 2):
                raise ValueError
            return Question(kind, _names(options), after, adverb)
        case {"rule": str(kind), "steps": steps}:
            if kind not in (*RULES, PREREQUISITE) or not names_enough(kind, _names(steps)):
                raise ValueError
            return Question(kind, _names(steps))
        case {"order": [str(first), str(second)]} if first != second:
            return Question(PREREQUISITE, (first, second))
    return None


def _decode(record: Any) -> Event | None:
    match record:
        case {"step": str(step)}:
            return Shown(step, _decode_question(record))
        case {"tell": str(answer)} if question := _decode_question(record):
            return Told(question, answer)
        case {"answer": str(answer)}:
            return Answered(answer)
        case {"add": str(step), "phrase": str(phrase)}:
            return Added(step, phrase)
        case {"demonstrations": list(demonstrations)}:
            rows, replaces = map(_names, demonstrations), map(int, record.get("replaces", ()))
            return Recalled(tuple(rows), str(record.get("source", "")), tuple(replaces))
        case {"discard": int(number)}:
            return Discarded(number)
        case {"rename": str(step), "to": str(name)}:
            return Renamed(step, name)
        case {"remove": str(step)}:
            return Removed(step)
        case {"undo": True}:
            return None
    raise ValueError


def _names(value: Any) -> tuple[str, ...]:
    if not (isinstance(value, list) and all(isinstance(name, str) for name in value)):
        raise ValueError
    return tuple(value)
