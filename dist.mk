# Release archives, the clients' packages, and the ClickHouse build.

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
ARCHIVES := $(addprefix archive/,$(PLATFORMS))
WHEELS := $(addprefix wheel/,$(PLATFORMS))
PYTHON ?= python3
PACKAGE_VERSION = $(shell sh scripts/package-version.sh '$(VERSION)')

.PHONY: dist wheels npm-package $(ARCHIVES) $(WHEELS)
.PHONY: clickhouse test-clickhouse test-clickhouse-engine test-clickhouse-e2e test-clickhouse-browser bench-clickhouse

$(ARCHIVES) $(WHEELS): export GOOS = $(word 2,$(subst /, ,$@))
$(ARCHIVES) $(WHEELS): export GOARCH = $(notdir $@)

# Makes the folder $(DIST)/$(NAME), with the binary and the licences that must go with it.
define compile
rm -rf $(DIST)/$(NAME)
go build -tags $(TAGS) -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $(DIST)/$(NAME)/ ./cmd/agentcol
sh scripts/licenses.sh > $(DIST)/$(NAME)/THIRD_PARTY_LICENSES
endef

dist: $(ARCHIVES)
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) agentcol_$(VERSION)_* > SHA256SUMS

$(ARCHIVES): NAME = agentcol_$(VERSION)_$(GOOS)_$(GOARCH)
$(ARCHIVES):
	$(compile)
	rm -f $(DIST)/$(NAME).zip
	mkdir $(DIST)/$(NAME)/config
	cp -R LICENSE README.md docs deploy $(DIST)/$(NAME)
	cp -R config/*.yaml config/parts $(DIST)/$(NAME)/config
	cd $(DIST) && $(if $(filter windows,$(GOOS)),zip -qr $(NAME).zip,tar -czf $(NAME).tar.gz) $(NAME) && rm -r $(NAME)

wheels: $(WHEELS)

$(WHEELS): NAME = wheel_$(GOOS)_$(GOARCH)
$(WHEELS):
	$(compile)
	AGENTCOL_WHEEL_VERSION=$(PACKAGE_VERSION) AGENTCOL_WHEEL_PLATFORM=$(GOOS)/$(GOARCH) AGENTCOL_WHEEL_FILES=$(abspath $(DIST)/$(NAME)) \
		$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(DIST) .
	rm -r $(DIST)/$(NAME)

# A copy is packed, since npm can only take the version from package.json.
npm-package:
	rm -rf $(DIST)/npm
	mkdir -p $(DIST)/npm/sdk/typescript
	cp LICENSE package.json package-lock.json $(DIST)/npm
	cp sdk/typescript/agentcol.ts sdk/typescript/tsconfig.json $(DIST)/npm/sdk/typescript
	cd $(DIST)/npm && npm pkg set version=$(PACKAGE_VERSION) && npm install --no-audit --no-fund && npm pack --pack-destination ..
	rm -r $(DIST)/npm

# ClickHouse's driver is in a module of its own, so that the default binary lacks it.
clickhouse:
	go -C clickhouse build -tags $(TAGS) -ldflags '-s -w -X main.version=$(VERSION)' -o ../bin/agentcol-clickhouse ./cmd/agentcol-clickhouse

# It runs a command beside a ClickHouse of its own.
WITH_CLICKHOUSE = AGENTCOL_BIN=$(CURDIR)/bin/agentcol-clickhouse .tools/chdb/bin/python clickhouse/testserver/serve.py

test-clickhouse: test-clickhouse-browser test-clickhouse-e2e test-clickhouse-engine

test-clickhouse-engine: .tools/chdb
	$(WITH_CLICKHOUSE) go -C clickhouse test -tags $(TAGS) -count=1 -timeout 30m ./...

test-clickhouse-e2e: clickhouse .tools/chdb
	$(WITH_CLICKHOUSE) go test -tags e2e,clickhouse,$(TAGS) -count=1 -timeout 30m -run ClickHouse ./e2e

# It needs `npm ci` in web/. BROWSER_TESTS names some of the files, as in: BROWSER_TESTS='lists search'
BROWSER_TESTS ?= *
test-clickhouse-browser: clickhouse .tools/chdb
	$(WITH_CLICKHOUSE) node --test --test-concurrency=1 $(BROWSER_TESTS:%=web/test/%.test.js)

bench-clickhouse: clickhouse .tools/chdb
	$(WITH_CLICKHOUSE) go run ./bench -agentcol bin/agentcol-clickhouse $(BENCH) clickhouse

.tools/chdb: clickhouse/testserver/requirements.txt
	python3 -m venv $@
	$@/bin/pip install -q --no-deps -r $< || { rm -r $@; exit 1; }
	touch $@
