# For a host with no GPU: docker compose -f docker-compose.yml -f docker-compose.cpu.yml up
services:
  generator:
    deploy: !reset null
  rqc:
    deploy: !reset null
