# For a host with an NVIDIA GPU. Without one, add: -f docker-compose.yml -f docker-compose.cpu.yml
# A variable with no value here is taken from your shell or from .env. See docs/deployment.md.
name: reflectory

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3

x-service: &service
  restart: unless-stopped
  stop_grace_period: 310s # Just over REFLECTORY_TIMEOUT_MS, so that requests can finish.
  logging: {driver: local}

x-model: &model
  <<: *service
  volumes:
    - models:/models
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

x-queue: &queue
  REFLECTORY_PROFILE: ${REFLECTORY_PROFILE:-default}
  REFLECTORY_DEVICE:
  REFLECTORY_PRECISION:
  REFLECTORY_BATCH_WAIT_MS:
  REFLECTORY_MAX_QUEUE:
  REFLECTORY_TIMEOUT_MS:
  HF_TOKEN:

x-loop: &loop
  REFLECTORY_PROFILE: ${REFLECTORY_PROFILE:-default}
  REFLECTORY_GENERATOR_URL: http://generator:8001
  REFLECTORY_RQC_URL: http://rqc:8002
  REFLECTORY_REDIS_URL: redis://redis:6379
  REFLECTORY_THRESHOLD:
  REFLECTORY_GOOD_ENOUGH:
  REFLECTORY_DEPTH_SCORER:
  REFLECTORY_FALLBACK:
  REFLECTORY_SCREEN:
  REFLECTORY_SCREEN_THRESHOLD:
  REFLECTORY_CRISIS_MESSAGE:
  REFLECTORY_UNSUPPORTED_MESSAGE:
  REFLECTORY_BACKEND_TIMEOUT_S:
  REFLECTORY_TIMEOUT_MS:
  REFLECTORY_JOB_TTL_S:

services:
  gateway:
    <<: *service
    build: {context: ., dockerfile: services/gateway/Dockerfile}
    command: [reflectory, serve, gateway, --host, 0.0.0.0, --port, "8000"]
    ports:
      - "${REFLECTORY_PUBLISH:-127.0.0.1:8000}:8000"
    environment:
      <<: *loop
      REFLECTORY_PUBLISHED_ON: ${REFLECTORY_PUBLISH:-127.0.0.1:8000}
      REFLECTORY_API_KEYS:
      REFLECTORY_RATE_LIMIT:
      REFLECTORY_IDEMPOTENCY_TTL_S:
    depends_on:
      redis: {condition: service_started}
      generator: {condition: service_started} # The crisis screen answers without it.
      rqc: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 30m

  generator:
    <<: *model
    build: {context: ., dockerfile: services/generator/Dockerfile}
    command: [reflectory, serve, generator, --host, 0.0.0.0, --port, "8001"]
    environment:
      <<: *queue
      REFLECTORY_MAX_BATCH:
      REFLECTORY_BACKEND:
      REFLECTORY_MODEL:
      REFLECTORY_PRIMERS:
      REFLECTORY_PRIMER_FILE:
      REFLECTORY_PRIMER_SETS:
      REFLECTORY_TUNED:
      REFLECTORY_ADAPTER:
      REFLECTORY_TEMPERATURE:
      REFLECTORY_RETRY_TEMPERATURE:
      REFLECTORY_FRESH_OPENINGS:
      REFLECTORY_TOP_K:
      REFLECTORY_TOP_P:
      REFLECTORY_REPETITION_PENALTY:
      REFLECTORY_PENALIZE_PROMPT:
      REFLECTORY_OUTPUT_TOKENS:
      REFLECTORY_CONTEXT_TOKENS:
      REFLECTORY_BACKEND_TIMEOUT_S:
      REFLECTORY_OPENAI_BASE_URL:
      REFLECTORY_OPENAI_API_KEY:
      REFLECTORY_OPENAI_API:
      REFLECTORY_OPENAI_SERVER:
      OPENAI_API_KEY:
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8001/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 30m # The first start downloads the model.

  rqc:
    <<: *model
    build: {context: ., dockerfile: services/rqc/Dockerfile}
    command: [reflectory, serve, rqc, --host, 0.0.0.0, --port, "8002"]
    environment:
      <<: *queue
      REFLECTORY_REDIS_URL: redis://redis:6379
      REFLECTORY_CACHE_TTL_S:
      REFLECTORY_ENTAILMENT:
      REFLECTORY_MSRP:
      REFLECTORY_RQC_WEIGHTS:
      REFLECTORY_RQC_BASE:
      REFLECTORY_NLI_WEIGHTS:
      REFLECTORY_NLI_BASE:
      REFLECTORY_PAIR_WEIGHTS:
      REFLECTORY_PAIR_BASE:
      REFLECTORY_SCREEN_WEIGHTS:
      REFLECTORY_SCREEN_BASE:
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8002/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 30m

  worker:
    <<: *service
    build: {context: ., dockerfile: services/gateway/Dockerfile}
    command: [reflectory, serve, worker, --host, 0.0.0.0, --port, "8003"]
    environment: *loop
    depends_on:
      redis: {condition: service_healthy}
      generator: {condition: service_started}
      rqc: {condition: service_started}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8003/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 1m

  practice:
    <<: *service
    build: {context: ., dockerfile: services/practice/Dockerfile}
    command: [reflectory, serve, practice, --host, 0.0.0.0, --port, "8004"]
    ports:
      - "${REFLECTORY_PRACTICE_PUBLISH:-127.0.0.1:8004}:8004"
    volumes:
      - practice:/data
    environment:
      REFLECTORY_URL: http://gateway:8000
      NO_PROXY: gateway
      REFLECTORY_REDIS_URL: redis://redis:6379
      REFLECTORY_API_KEY:
      REFLECTORY_DATABASE_URL:
      REFLECTORY_SECRET_KEY:
      REFLECTORY_PAGES_RATE_LIMIT:
      FORWARDED_ALLOW_IPS:
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8004/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 1m

  redis:
    <<: *service
    image: redis:7.4-alpine
    user: redis
    command: [redis-server, --appendonly, "yes", --save, "", --maxmemory, 2gb]
    volumes:
      - redis:/data
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, ping]

  # With --profile monitoring.
  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    configs:
      - {source: key, target: /etc/prometheus/key}
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports:
      - "127.0.0.1:3000:3000"
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboard.json
    volumes:
      - ./deploy/grafana-source.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana-dashboard.json:/etc/grafana/dashboard.json:ro

configs:
  key:
    content: ${REFLECTORY_API_KEY:-none}

volumes:
  models:
  practice:
  prometheus:
  redis:
