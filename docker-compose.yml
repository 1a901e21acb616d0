# Segue on PostgreSQL, Redis and S3. `scripts/make-env` writes the passwords that it needs to .env,
# where any other SEGUE_ setting goes too.
name: segue

x-storage-keys: &storage-keys
  AWS_ACCESS_KEY_ID: segue
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?Run scripts/make-env first}

x-segue: &segue
  build: {context: ., target: cpu}
  restart: unless-stopped
  stop_grace_period: 15s
  env_file: .env
  environment:
    <<: *storage-keys
    AWS_ENDPOINT_URL: http://s3:8333
    SEGUE_DATABASE_URL: postgresql://segue:${POSTGRES_PASSWORD:?Run scripts/make-env first}@postgres/segue
    SEGUE_BROKER_URL: redis://:${REDIS_PASSWORD:?Run scripts/make-env first}@redis/0
    SEGUE_STORAGE_URL: s3://segue
    SEGUE_ADMIN_KEY: ${SEGUE_ADMIN_KEY:?Run scripts/make-env first}
    SEGUE_SECRET: ${SEGUE_SECRET:?Run scripts/make-env first}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}
  healthcheck:
    test: [CMD, segue, doctor]
    interval: 1m
    start_period: 1m

services:
  api:
    <<: *segue
    command: [serve, --host, 0.0.0.0, --no-worker, --processes, "2"]
    ports: ["${SEGUE_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 1m

  worker:
    <<: *segue
    command: [worker]
    deploy: {replicas: 2}

  gpu-worker:
    <<: *segue
    profiles: [gpu]
    build: {context: ., target: gpu}
    command: [worker, --queue, gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: segue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Run scripts/make-env first}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, segue]
      interval: 5s

  # No volume: the database holds every job, so the broker has nothing to lose.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Run scripts/make-env first}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Run scripts/make-env first}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port, which asks for the keys, listens beyond the container.
    command: [server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -volume.max=0, -s3, -s3.ip.bind=0.0.0.0]
    environment: *storage-keys
    volumes: ["storage:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8333/healthz"]
      interval: 5s

volumes:
  database:
  storage:
