VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILDER := go.opentelemetry.io/collector/cmd/builder@v0.165.0
MDATAGEN := go.opentelemetry.io/collector/cmd/mdatagen@v0.165.0
JAEGER := github.com/jaegertracing/jaeger/cmd/jaeger
export CGO_ENABLED := 0
# gRPC's debug page runs templates, which make the linker keep every method: a fifth of the
# binary. The tests take the tag too, so that they reuse what the build has compiled.
TAGS := grpcnotrace

.PHONY: build run test test-python e2e conformance coding-agents bench generate prices check-prices

build:
	go build -tags $(TAGS) -ldflags '-s -w -X main.version=$(VERSION)' -o bin/agentcol ./cmd/agentcol

run: build
	bin/agentcol $(ARGS)

test:
	go test -tags $(TAGS) ./...
	go -C client test ./...

e2e: build
	AGENTCOL_BIN=$(CURDIR)/bin/agentcol go test -tags e2e,$(TAGS) -count=1 -timeout 30m ./e2e/...

test-python: build .tools/python
	AGENTCOL_BIN=$(CURDIR)/bin/agentcol .tools/python/bin/pytest -q -p no:cacheprovider sdk/python/tests

.tools/python: pyproject.toml sdk/python/tests/requirements.txt
	uv venv -q --allow-existing --python 3.12 $@
	uv pip install -q --python $@ -r sdk/python/tests/requirements.txt -e . || { rm -r $@; exit 1; }
	touch $@

# CONFORMANCE takes flags and names of set-ups, as in: make conformance CONFORMANCE='-latest crewai'
conformance: build
	go run -tags $(TAGS) ./conformance $(CONFORMANCE)

# The real coding agents run in a network namespace that has only loopback.
coding-agents: build
	cd conformance/codingagents && npm ci --ignore-scripts --no-audit --no-fund
	go test -tags e2e,$(TAGS) -count=1 -exec 'unshare --net --map-root-user' ./conformance/codingagents

# BENCH takes flags and scenario names, as in: make bench BENCH='-rounds 5 peers'
bench: build .tools/stock .tools/jaeger .tools/phoenix
	go run ./bench $(BENCH)

# Peers, test servers and generators are built from their own modules, outside this one's go.mod.
.tools/stock: bench/peers/stock-builder.yaml
	mkdir -p .tools
	go run $(BUILDER) --config $<
	mv .tools/stock-build/stock $@

# The SDK is that of Phoenix's own container; it does not start with 1.46.
.tools/phoenix:
	python3 -m venv $@
	$@/bin/pip install --quiet arize-phoenix==20.26.1 opentelemetry-sdk==1.45.0

.tools/jaeger:
	mkdir -p $@-build
	cd $@-build && rm -f go.mod && go mod init jaeger-build && go get -tool $(JAEGER)@v1.75.0 && go build -o ../jaeger $(JAEGER)

# Its go.mod has replace lines, so "go run" cannot fetch it as it does the builder.
.tools/mdatagen: Makefile
	mkdir -p $@-build
	cd $@-build && rm -f go.mod && go mod init mdatagen-build && go get -tool $(MDATAGEN) && go build -o ../mdatagen tool

# Of what mdatagen writes, these only test its own output, serve scrapers, or repeat docs/metrics.md.
UNUSED := documentation.md internal/metadatatest internal/metadata/*_test.go internal/metadata/generated_logs.go

# The builder writes a whole collector; cmd/agentcol keeps only its component list.
generate: .tools/mdatagen
	for component in $(dir $(wildcard */*/metadata.yaml)); do \
		(cd $$component && $(CURDIR)/$< metadata.yaml && rm -rf $(UNUSED)) || exit 1; \
	done
	go run $(BUILDER) --config builder-config.yaml --skip-compilation --skip-get-modules
	gofmt _build/components.go > cmd/agentcol/components.go
	go test ./internal/api -run TypeScript -write-types

# The built-in prices come from the Python packages that scripts/prices/requirements.txt pins.
prices: .tools/prices
	$</bin/python scripts/prices/refresh.py internal/price/data

check-prices: .tools/prices
	$</bin/python scripts/prices/reference.py > $</reference.jsonl
	AGENTCOL_REFERENCE_PRICES=$(CURDIR)/$</reference.jsonl go test -count=1 -v -run AgreesWithThePythonPackage ./internal/price

# Only a data file is read from LiteLLM, so it comes without its many dependencies.
.tools/prices: scripts/prices/requirements.txt
	rm -rf $@ $@-new
	python3 -m venv $@-new
	$@-new/bin/python -m pip install -q -c $< genai-prices
	$@-new/bin/python -m pip install -q -c $< --no-deps litellm
	mv $@-new $@

include dist.mk
