# docker build -t agentcol --build-arg VERSION=$(git describe --tags --always) .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# Fetch the Go that go.mod names, should this image's be older.
ENV GOTOOLCHAIN=auto CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
COPY client/go.mod client/
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
# For the ClickHouse build: --build-arg MODULE=clickhouse --build-arg COMMAND=agentcol-clickhouse
ARG MODULE=. COMMAND=agentcol
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH go -C $MODULE build -tags grpcnotrace -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/agentcol ./cmd/$COMMAND \
    && cp LICENSE /out/ && sh scripts/licenses.sh $MODULE $COMMAND > /out/THIRD_PARTY_LICENSES \
    && mkdir -p /writable/data /writable/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
COPY --from=build --chown=65532:65532 /writable/ /
USER 65532:65532
# The database and the queues are made in the working directory.
WORKDIR /data
VOLUME /data
EXPOSE 4317 4318 4319 8765
HEALTHCHECK --start-period=10s CMD ["/agentcol", "health"]
ENTRYPOINT ["/agentcol"]
CMD ["--config=builtin:container"]
