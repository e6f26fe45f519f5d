# The nightly collection with its services. Run ./make-env.sh first; docs/nightly.md has the rest.
name: cluereel

x-cluereel: &cluereel
  image: cluereel
  build: {context: .., dockerfile: docker/Dockerfile}
  pull_policy: build
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: cluereel
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?run make-env.sh}

x-client: &client
  <<: *s3-keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_EC2_METADATA_DISABLED: "true"
  CLUEREEL_WORKSPACE: s3://cluereel/workspace
  CLUEREEL_DATABASE_URL: postgresql://cluereel:${POSTGRES_PASSWORD:?run make-env.sh}@postgres:5432/postgres
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: cluereel:${PREFECT_PASSWORD:?run make-env.sh}
  GEMINI_API_KEY: ${GEMINI_API_KEY:?put your key in .env}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: cluereel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-env.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, cluereel]
      interval: 5s
      retries: 30

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for a key, so the master, filer and volume server stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment: *s3-keys
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 30

  prefect:
    <<: *cluereel
    restart: unless-stopped
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://cluereel:${POSTGRES_PASSWORD:?run make-env.sh}@postgres:5432/postgres
      PREFECT_SERVER_API_AUTH_STRING: cluereel:${PREFECT_PASSWORD:?run make-env.sh}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE: "500"
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: "500"
      PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL: "1"
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_UI_API_URL: /api
      PREFECT_UI_STATIC_DIRECTORY: /home/cluereel/ui
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/cluereel"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 60

  # Registers the deployments, and exits.
  deploy:
    <<: *cluereel
    command:
      - cluereel
      - serve
      - --pool=cluereel
      - --cron=${CRON:-0 2 * * *}
      - --timezone=${TIMEZONE:-UTC}
      - --target=${TARGET:-100}
      - --budget=${BUDGET_USD:-10}
    environment: *client
    depends_on:
      prefect: {condition: service_healthy}
      s3: {condition: service_healthy}

  worker:
    <<: *cluereel
    restart: unless-stopped
    command: [prefect, worker, start, --pool, cluereel]
    environment: *client
    volumes: ["worker:/home/cluereel"]
    stop_grace_period: 1m
    depends_on:
      deploy: {condition: service_completed_successfully}

volumes:
  postgres:
  prefect:
  s3:
  worker:
