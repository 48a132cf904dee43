# The image for a PostgresCluster: PostgreSQL 17, Patroni, PgBouncer and pgBackRest from Debian's packages.
# `scripts/check-images postgres` builds and tries it.
FROM debian:trixie-slim

# The user comes first, so that its number is the same in every build: volumes and `runAsNonRoot` go by that.
# Patroni makes the database, so the one that the package would make is turned off.
RUN groupadd --system --gid 999 postgres \
    && useradd --system --uid 999 --gid postgres --home-dir /var/lib/postgresql --shell /bin/bash postgres \
    && mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        postgresql-17 patroni python3-kubernetes pgbouncer pgbackrest \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key

ENV PATH=/usr/lib/postgresql/17/bin:/usr/sbin:/usr/bin LANG=C.UTF-8
USER 999
ENTRYPOINT ["patroni"]
