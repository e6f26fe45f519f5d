# From the repository's root: docker build -f docker/Dockerfile -t cluereel .
# Any Debian 12 with `python` 3.11 and `pip` on its path will do.
ARG BASE=python:3.11-slim-bookworm
FROM ${BASE}

# OpenCV, which the subtitle filter uses, links against these.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

# Add `ray` for a cluster, or `local` for the local models.
ARG EXTRAS=postgres
RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir "/source[${EXTRAS}]"

RUN useradd --create-home --uid 10001 cluereel
USER 10001
WORKDIR /home/cluereel
ENV HOME=/home/cluereel \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false

CMD ["cluereel", "--help"]
