# One host with PostgreSQL, S3 storage, MLflow, Prefect and Ray. See docs/operations.md.
# Secrets come from infra/.env and have no defaults. Every port is published on loopback only.
name: unhaze

x-s3: &s3
  AWS_ACCESS_KEY_ID: unhaze
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in infra/.env}
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1

x-ray: &ray
  RAY_AUTH_MODE: token
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it in infra/.env}

x-unhaze: &unhaze
  image: unhaze
  pull_policy: never
  init: true
  restart: unless-stopped

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: unhaze
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in infra/.env}
    configs:
      - {source: databases, target: /docker-entrypoint-initdb.d/databases.sql}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, unhaze]
      interval: 3s
      retries: 40

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -s3 -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=0.0.0.0
      -master.telemetry=false -master.peers=none -s3.port.iceberg=0
      -master.volumeSizeLimitMB=1024 -volume.max=0
    environment: *s3
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/healthz"]
      interval: 3s
      retries: 40

  # Makes the workspace and the bucket, once.
  setup:
    <<: *unhaze
    pull_policy: build
    build:
      context: ..
      dockerfile: infra/Dockerfile
      args: {TORCH_INDEX: "${TORCH_INDEX:-}"}
    restart: "no"
    command: unhaze init --remote s3://unhaze/data
    environment: *s3
    volumes: ["workspace:/workspace"]
    depends_on:
      s3: {condition: service_healthy}

  mlflow:
    <<: *unhaze
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 2
      --allowed-hosts mlflow:5000,localhost:5000,127.0.0.1:5000
      --artifacts-destination s3://unhaze/mlflow
    environment:
      <<: *s3
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://unhaze:${POSTGRES_PASSWORD}@postgres/mlflow
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports: ["127.0.0.1:5000:5000"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:5000/health"]
      interval: 3s
      retries: 60
    depends_on:
      postgres: {condition: service_healthy}
      setup: {condition: service_completed_successfully}

  prefect:
    <<: *unhaze
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://unhaze:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200,http://localhost:4200
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/unhaze/prefect-ui
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:4200/api/health"]
      interval: 3s
      retries: 60
    depends_on:
      postgres: {condition: service_healthy}
      setup: {condition: service_completed_successfully}

  # Ray's head, and on it the runner of the schedules and the champions' endpoint. A Ray driver
  # must be on a node, so commands run here too: `docker compose exec unhaze unhaze ...`.
  unhaze:
    <<: *unhaze
    hostname: unhaze
    command:
      - sh
      - -c
      - ray start --head --port 6379 --include-dashboard false && exec unhaze up --foreground
    shm_size: 2gb
    environment:
      <<: [*s3, *ray]
      RAY_ADDRESS: unhaze:6379
      MLFLOW_TRACKING_URI: http://mlflow:5000
      PREFECT_API_URL: http://prefect:4200/api
      UNHAZE_ENDPOINT: http://unhaze:8000
      UNHAZE_TOKEN: ${UNHAZE_TOKEN:?set it in infra/.env}
    volumes:
      - workspace:/workspace
      - ${DATA_FOLDER:?set it in infra/.env}:/data:ro
    depends_on:
      mlflow: {condition: service_healthy}
      prefect: {condition: service_healthy}

  worker:
    <<: *unhaze
    command: ray start --block --address unhaze:6379
    shm_size: 2gb
    environment:
      <<: [*s3, *ray]
    depends_on: [unhaze]

  # Ray's proxy takes in a body of any size, so the cap on bytes stands in front of it.
  gateway:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    restart: unless-stopped
    configs:
      - {source: gateway, target: /etc/nginx/conf.d/default.conf}
    ports: ["127.0.0.1:8000:8000"]
    depends_on: [unhaze]

configs:
  databases:
    content: |
      CREATE DATABASE mlflow;
      CREATE DATABASE prefect;
  gateway:
    content: |
      server {
        listen 8000;
        client_max_body_size 50m;
        location / {
          proxy_pass http://unhaze:8000;
          proxy_read_timeout 130s;
        }
      }

volumes: {postgres: {}, s3: {}, workspace: {}}
