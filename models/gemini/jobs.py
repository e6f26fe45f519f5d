"""Looking at Batch jobs."""

from google.genai import types
from google.genai.client import AsyncClient

from .errors import calling

# Batch and flex are known to work on this version of the API. The SDK's default is v1.
BETA = types.HttpOptions(api_version="v1beta")
_LISTING_TIMEOUT_S = 300.0
_ENDED = {
    types.JobState.JOB_STATE_SUCCEEDED,
    types.JobState.JOB_STATE_PARTIALLY_SUCCEEDED,
    types.JobState.JOB_STATE_FAILED,
    types.JobState.JOB_STATE_CANCELLED,
    types.JobState.JOB_STATE_EXPIRED,
}


def is_open(job: types.BatchJob) -> bool:
    return job.state not in _ENDED


async def list_jobs(client: AsyncClient) -> list[types.BatchJob]:
    """Every job of the project, without its replies."""
    config = types.ListBatchJobsConfig(page_size=100, http_options=BETA)
    async with calling(_LISTING_TIMEOUT_S):
        return [
            job.model_copy(update={"dest": None}) async for job in await client.batches.list(config=config)
        ]
