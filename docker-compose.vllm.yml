# vLLM serves the generator: docker compose -f docker-compose.yml -f docker-compose.vllm.yml up
services:
  vllm:
    image: vllm/vllm-openai:${REFLECTORY_VLLM_TAG:-latest}
    command:
      - HuggingFaceTB/SmolLM2-360M-Instruct
      - --generation-config=vllm
      - --max-model-len=2048
      - --gpu-memory-utilization=0.5 # The scorers share the GPU.
      - --enable-lora
      - --lora-modules=reflectory=/adapter
    restart: unless-stopped
    stop_grace_period: 310s
    shm_size: 2gb
    environment: {VLLM_NO_USAGE_STATS: "1"}
    volumes:
      - ./services/generator/reflectory_generator/weights/reflectory-generator:/adapter:ro
      - vllm:/root/.cache
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30m

  generator:
    deploy: !reset null
    environment:
      REFLECTORY_BACKEND: openai
      REFLECTORY_MODEL: reflectory
      REFLECTORY_TUNED: "true"
      REFLECTORY_OPENAI_BASE_URL: http://vllm:8000/v1
      REFLECTORY_OPENAI_API: completion # The adapter learned the plain prompt, not a chat.
      REFLECTORY_OPENAI_SERVER: vllm
      NO_PROXY: vllm
    depends_on:
      vllm: {condition: service_started}

volumes:
  vllm:
