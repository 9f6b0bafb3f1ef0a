# POSTGRES_PASSWORD=$(openssl rand -hex 16) goes in .env beside this file. Then: docker compose up
name: pricedesk

services:
  pricedesk:
    build:
      context: ../..
      dockerfile: docs/deploy/Containerfile
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      database:
        condition: service_healthy
    environment:
      DATABASE_URL: postgres://pricedesk:${POSTGRES_PASSWORD:?Set it in .env}@database/pricedesk
    env_file:
      - path: pricedesk.env
        required: false
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - home:/var/lib/pricedesk
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready/')"]
      start_period: 2m

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pricedesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, pricedesk]
      interval: 5s

volumes:
  home:
  database:
