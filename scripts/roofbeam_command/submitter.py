"""Keeps a batch system's queue filled with the scripts in a study's jobs/."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from roofbeam_command.errors import CommandError
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers import scheduler
from roofbeam_command.launchers.batch import BatchLauncher
from roofbeam_command.launchers.patience import BUSY, one_line
from roofbeam_command.launchers.scheduler import Queue, Queued
from roofbeam_command.status import entries_of, queue_of, script_of

# How long a limit is waited out while the user has no job that could free a place.
SECONDS_FOR_OWN_LIMIT, SECONDS_FOR_SHARED_LIMIT = 60, 3600


class Submitter:
    """A job has a log from when the queue takes it, so those without one are still to be sent."""

    def __init__(
        self, launcher: BatchLauncher, folder: StudyFolder, on_failure: Callable[[str, str], None]
    ) -> None:
        self.launcher, self.folder, self.on_failure = launcher, folder, on_failure
        self.jobs: dict[str, str] = {
            entry["name"]: entry["job"]
            for entry in entries_of(folder.manifest())
            if not entry["failure"] and not folder.result(entry["name"]).exists()
        }
        self.unsent = [name for name in self.jobs if not folder.log(name).exists()]
        self.submitted = 0
        self.queue: Queue = {}
        self.limit = ""  # The refusal that holds back the unsent.
        self.seconds_stuck = 0.0

    def look(self) -> None:
        before, self.queue = self.queue, queue_of(self.folder, self.launcher.clusters()) or {}
        for name, job in self.jobs.items():
            if job in before and job not in self.queue:
                # The time for its files to appear counts from the last change of its log.
                with suppress(OSError):
                    os.utime(self.folder.log(name), (time.time(), time.time()))

    def fill(self) -> None:
        """Looks at the queue, and submits up to its limit. Raises if the batch system is busy."""
        self.look()
        self.limit = ""
        while self.unsent and not self.limit:
            job, log = self.jobs[self.unsent[0]], self.folder.log(self.unsent[0])
            try:
                # A submission that timed out may have been taken all the same.
                if job not in self.queue and not log.exists():
                    self.launcher.submit(script_of(self.folder, self.unsent[0]), log)
                    self.queue[job] = Queued()
            except CommandError as error:
                if BUSY.search(str(error)):
                    raise
                self.note_refusal(one_line(error))
            else:
                log.touch()
                self.unsent.pop(0)
                self.submitted += 1

    def note_refusal(self, refusal: str) -> None:
        if scheduler.names_submit_limit(refusal) or (
            scheduler.may_be_submit_limit(refusal) and scheduler.is_moving(self.queue)
        ):
            self.limit = refusal
        else:
            self.on_failure(self.unsent.pop(0), refusal)

    def note_pause(self, seconds: float) -> None:
        """Gives up the unsent where no place is coming."""
        is_stuck = self.unsent and not scheduler.is_moving(self.queue)
        self.seconds_stuck = self.seconds_stuck + seconds if is_stuck else 0
        is_shared = scheduler.is_shared_limit(self.limit)
        if self.seconds_stuck > (SECONDS_FOR_SHARED_LIMIT if is_shared else SECONDS_FOR_OWN_LIMIT):
            while self.unsent:
                self.on_failure(self.unsent.pop(), self.limit)
