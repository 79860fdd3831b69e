# For a host with an NVIDIA GPU. Without one, add: -f docker-compose.yml -f docker-compose.cpu.yml
# A variable with no value here is taken from your shell or from .env. See docs/deployment.md.
name: reflectory

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3

x-model: &model
  restart: unless-stopped
  volumes:
    - models:/models
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  gateway:
    build: {context: ., dockerfile: services/gateway/Dockerfile}
    command: [reflectory, serve, gateway, --host, 0.0.0.0, --port, "8000"]
    restart: unless-stopped
    ports:
      - "${REFLECTORY_PUBLISH:-127.0.0.1:8000}:8000"
    environment:
      REFLECTORY_GENERATOR_URL: http://generator:8001
      REFLECTORY_RQC_URL: http://rqc:8002
      REFLECTORY_THRESHOLD:
      REFLECTORY_DEPTH_SCORER:
      REFLECTORY_FALLBACK:
      REFLECTORY_SCREEN:
      REFLECTORY_SCREEN_THRESHOLD:
      REFLECTORY_CRISIS_MESSAGE:
      REFLECTORY_UNSUPPORTED_MESSAGE:
      REFLECTORY_BACKEND_TIMEOUT_S:
    depends_on:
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
      REFLECTORY_PROFILE: ${REFLECTORY_PROFILE:-default}
      REFLECTORY_BACKEND:
      REFLECTORY_MODEL:
      REFLECTORY_PRIMERS:
      REFLECTORY_PRIMER_FILE:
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
      REFLECTORY_DEVICE:
      REFLECTORY_BACKEND_TIMEOUT_S:
      REFLECTORY_OPENAI_BASE_URL:
      REFLECTORY_OPENAI_API_KEY:
      REFLECTORY_OPENAI_API:
      REFLECTORY_OPENAI_SERVER:
      OPENAI_API_KEY:
      HF_TOKEN:
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8001/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 30m # The first start downloads the model.

  rqc:
    <<: *model
    build: {context: ., dockerfile: services/rqc/Dockerfile}
    command: [reflectory, serve, rqc, --host, 0.0.0.0, --port, "8002"]
    environment:
      REFLECTORY_PROFILE: ${REFLECTORY_PROFILE:-default}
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
      REFLECTORY_DEVICE:
      HF_TOKEN:
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8002/ready', timeout=9, trust_env=False).raise_for_status()"]
      start_period: 30m

  redis:
    image: redis:7.4-alpine
    user: redis
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, ping]

volumes:
  models:
