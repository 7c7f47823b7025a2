# Two replicas on one PostgreSQL. docs/how-to/deploy.md shows how to make the .env file beside this.
name: tocsin

x-replica: &replica
  build: ..
  restart: unless-stopped
  # Longer than --shutdown-grace, so that running attempts can finish.
  stop_grace_period: 40s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    TOCSIN_DATABASE_URL: postgresql://tocsin:${POSTGRES_PASSWORD:?}@postgres/tocsin
    TOCSIN_ADMIN_TOKEN: ${TOCSIN_ADMIN_TOKEN:?}
    TOCSIN_METRICS_TOKEN: ${TOCSIN_METRICS_TOKEN:?}
    TOCSIN_SECRET_KEY: ${TOCSIN_SECRET_KEY:?}

services:
  tocsin-1:
    <<: *replica
    ports: ["127.0.0.1:7420:7420", "127.0.0.1:7421:7421"]

  tocsin-2:
    <<: *replica
    ports: ["127.0.0.1:7422:7420", "127.0.0.1:7423:7421"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tocsin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image first sets itself up on a socket and then restarts.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tocsin]
      interval: 2s
      retries: 30

volumes:
  postgres:
