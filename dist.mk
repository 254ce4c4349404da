# Release archives, and the ClickHouse build.

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
ARCHIVES := $(addprefix archive/,$(PLATFORMS))

.PHONY: dist clickhouse $(ARCHIVES)

dist: $(ARCHIVES)
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) agentcol_$(VERSION)_* > SHA256SUMS

$(ARCHIVES): export GOOS = $(word 2,$(subst /, ,$@))
$(ARCHIVES): export GOARCH = $(notdir $@)
$(ARCHIVES): NAME = agentcol_$(VERSION)_$(GOOS)_$(GOARCH)
$(ARCHIVES):
	rm -rf $(DIST)/$(NAME) $(DIST)/$(NAME).zip
	mkdir -p $(DIST)/$(NAME)/config
	go build -tags $(TAGS) -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $(DIST)/$(NAME)/ ./cmd/agentcol
	cp -R LICENSE README.md docs deploy $(DIST)/$(NAME)
	cp -R config/*.yaml config/parts $(DIST)/$(NAME)/config
	sh scripts/licenses.sh > $(DIST)/$(NAME)/THIRD_PARTY_LICENSES
	cd $(DIST) && $(if $(filter windows,$(GOOS)),zip -qr $(NAME).zip,tar -czf $(NAME).tar.gz) $(NAME) && rm -r $(NAME)

clickhouse:
	mkdir -p _build bin
	go run $(BUILDER) --config deploy/clickhouse/builder-config.yaml
	mv _build/clickhouse/agentcol-clickhouse bin/
