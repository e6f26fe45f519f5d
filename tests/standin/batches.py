"""The Batch API. A job runs at the first look after its wait, with the files that exist by then."""

import json
import secrets
import time
from dataclasses import dataclass, field

from .faults import REFUSALS
from .files import timestamp
from .gemini_wire import check_model, fields, read_prompt, write_response
from .refusals import Refusal, exhausted, invalid

_MAX_OPEN_JOBS = 100


@dataclass
class Job:
    model: str
    display_name: str
    entries: list
    inline: bool
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created_s: float = field(default_factory=time.time)
    serial: int = field(default_factory=time.monotonic_ns)
    state: str = "PENDING"
    output: dict | None = None
    results: bytes = b""


class Batches:
    def __init__(self, options, totals, files, faults, model):
        self._options = options
        self._totals = totals
        self._files = files
        self._faults = faults
        self._model = model
        self.jobs = {}

    def create(self, model, body):
        check_model(model)
        if sum(job.state in ("PENDING", "RUNNING") for job in self.jobs.values()) >= _MAX_OPEN_JOBS:
            raise exhausted({"ConcurrentBatchRequestsPerProject": _MAX_OPEN_JOBS}, 60)
        batch = fields(body["batch"], "displayName inputConfig model priority")
        source = fields(batch["inputConfig"], "fileName requests")
        if "fileName" in source:
            lines = self._files.get(source["fileName"].removeprefix("files/")).data.splitlines()
            entries = [fields(json.loads(line), "key request") for line in lines]
        else:
            entries = [fields(entry, "metadata request") for entry in source["requests"]["requests"]]
        if not entries:
            raise invalid("The batch holds no request.")
        job = Job(model, batch.get("displayName", ""), entries, inline="requests" in source)
        self.jobs[job.id] = job
        self._totals.batches += 1
        return job

    def look(self, job):
        if job.state in ("PENDING", "RUNNING"):
            job.state = "RUNNING"
            if time.time() >= job.created_s + self._options.batch_s:
                self._run(job)
        return self.describe(job)

    def get(self, job_id):
        if job_id not in self.jobs:
            raise Refusal(404, "NOT_FOUND", "Requested entity was not found.")
        return self.jobs[job_id]

    def describe(self, job):
        name = f"batches/{job.id}"
        metadata = {
            "name": name,
            "model": f"models/{job.model}",
            "displayName": job.display_name,
            "createTime": timestamp(job.created_s),
            "state": f"BATCH_STATE_{job.state}",
        }
        if job.output is None:
            return {"name": name, "metadata": metadata}
        return {"name": name, "metadata": metadata | {"output": job.output}, "done": True}

    def _run(self, job):
        entries, job.entries = job.entries, []
        if self._faults.scripted("batch_run", job.display_name):
            job.state = "EXPIRED"
            return
        # All begin before any ends, so none is served from another's prefix.
        results, begun = [], []
        for entry in entries:
            try:
                prompt = read_prompt(job.model, entry.pop("request"), self._files, self._totals)
                prompt.tier = "batch"
                fault = self._faults.for_prompt(prompt)
                if isinstance(fault, str) and (fault in REFUSALS or fault == "reset"):
                    raise REFUSALS["500"]()
                begun.append((prompt, call := self._model.begin(prompt, fault)))
                results.append(entry | {"response": write_response(prompt, call)})
            except Refusal as refusal:
                results.append(entry | {"error": {"code": _RPC_CODES[refusal.code], "message": str(refusal)}})
        for prompt, call in begun:
            self._model.end(prompt, call)
        job.state = "SUCCEEDED"
        if job.inline:
            job.output = {"inlinedResponses": {"inlinedResponses": results}}
        else:
            job.results = "".join(
                json.dumps(result, ensure_ascii=False) + "\n" for result in results
            ).encode()
            job.output = {"responsesFile": f"files/batch-{job.id}"}


_RPC_CODES = {400: 3, 403: 7, 404: 5, 500: 13}
