FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY src src
RUN python -m venv /opt/tocsin \
    && /opt/tocsin/bin/pip install --no-cache-dir --constraint constraints.txt '.[tracing]'
# For a container that is given no database. A volume is readable only by the major version that
# made it, so changing this number strands users' data.
RUN /opt/tocsin/bin/python -c "from pathlib import Path; \
from tocsin.store.embedded.download import download; \
download('postgresql=17', Path('/opt/postgresql'))"

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --home-dir /var/lib/tocsin --shell /usr/sbin/nologin tocsin \
    && install -d -o tocsin -g tocsin -m 700 /var/lib/tocsin
COPY --from=build /opt/postgresql /opt/postgresql
COPY --from=build /opt/tocsin /opt/tocsin
COPY deploy/healthcheck.py /opt/tocsin/
# These addresses are beyond loopback, so the server insists on TOCSIN_ADMIN_TOKEN.
ENV PATH=/opt/tocsin/bin:$PATH:/opt/postgresql/bin \
    TOCSIN_LISTEN=0.0.0.0:7420 \
    TOCSIN_HTTP_LISTEN=0.0.0.0:7421 \
    TOCSIN_DATA_DIR=/var/lib/tocsin
USER 10001:10001
VOLUME /var/lib/tocsin
EXPOSE 7420 7421
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "/opt/tocsin/healthcheck.py"]
ENTRYPOINT ["tocsin"]
CMD ["serve"]
