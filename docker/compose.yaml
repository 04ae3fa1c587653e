# docker compose -f docker/compose.yaml up --build --scale worker=4
# The tokens are in `docker compose -f docker/compose.yaml logs api`.
name: mocap-synth

x-synth: &synth
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped
  volumes: [store:/store]
  depends_on: {redis: {condition: service_healthy}}

services:
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s}
  api:
    <<: *synth
    ports: ["127.0.0.1:8000:8000"]
    environment:
      SYNTH_BROKER: redis://redis:6379/0
      SYNTH_TOKEN: ${SYNTH_TOKEN:-}
      SYNTH_READ_TOKEN: ${SYNTH_READ_TOKEN:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
  worker:
    <<: *synth
    command: [worker, --concurrency, "1"]
    environment:
      SYNTH_BROKER: redis://redis:6379/0

volumes:
  store:
