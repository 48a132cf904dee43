# The operator's image: the binary and its few libraries, with no shell, run as nobody.
# `scripts/check-images operator` builds and tries it.
FROM rust:1.95-slim-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --profile dist --locked --bin trueup
RUN scripts/image-root target/dist/trueup /image \
    && scripts/release/notices /usr/share/doc/libc6/copyright /usr/share/doc/libgcc-s1/copyright \
        /usr/share/doc/ca-certificates/copyright >/image/NOTICES

FROM scratch
COPY --from=build /image /
COPY LICENSE /
USER 65534:65534
ENTRYPOINT ["/usr/local/bin/trueup"]
CMD ["operator"]
