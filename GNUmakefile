GO       ?= go
BINARY   := terraform-provider-rancherupgrade
# Extra flags for `go test`, such as -race or -run.
TESTARGS ?=

export CHECKPOINT_DISABLE := 1
# The release's settings, so that tests, lint and release share one build cache, in any checkout.
export GOFLAGS := $(filter-out -trimpath,$(shell $(GO) env GOFLAGS)) -trimpath
export CGO_ENABLED := $(if $(findstring -race,$(TESTARGS)),1,0)
# Where the rancher2 provider cannot be installed, the one scenario that needs it is skipped.
WITH_PROGRAMS = terraform=$$(scripts/tool terraform) && \
	TERRAFORM=$$terraform RANCHER2_PROVIDER=$$(scripts/tool terraform-provider-rancher2 || true)
# The packages whose tests run terraform.
ACCEPTANCE := ./internal/provider ./internal/test/e2e ./internal/test/examples ./internal/test/live

.PHONY: bench catalog build test test-live demo lint docs

build:
	CGO_ENABLED=0 $(GO) build -ldflags "-s -w" -o bin/$(BINARY) .
	CGO_ENABLED=0 $(GO) build -o bin/rancher-sim ./internal/simulator/cmd/rancher-sim

# Unit tests, and acceptance tests through the real terraform. TERRAFORM=tofu picks another program.
test: build
	$(WITH_PROGRAMS) $(GO) test -timeout 20m $(TESTARGS) ./...
	$(GO) -C tools/standin test $(TESTARGS) ./...

# Only the tests that run terraform, for trying another version of it.
.PHONY: test-acceptance
test-acceptance: build
	$(WITH_PROGRAMS) $(GO) test -count 1 -timeout 20m $(TESTARGS) $(ACCEPTANCE)

# The packages that run work concurrently, under the race detector. -short leaves out the tests that repeat one run
# many times. `make test TESTARGS='-race -short'` covers every package, and takes several times as long.
CONCURRENT := $(addprefix ./internal/,engine rollout lock event event/notify check check/cluster check/server client/rancher)
.PHONY: test-race
test-race:
	CGO_ENABLED=1 $(GO) test -race -short -timeout 20m $(TESTARGS) $(CONCURRENT)

# A kill at every write, a bad answer to every request, and seeded runs with injected faults.
# `make test` runs a sample of each.
CHAOS_RUNS ?= 10000
CHAOS_SEED ?= 1
.PHONY: chaos
chaos:
	GOGC=800 CHAOS_RUNS=$(CHAOS_RUNS) CHAOS_SEED=$(CHAOS_SEED) $(GO) test -count 1 -timeout 0 $(TESTARGS) ./internal/test/chaos
	$(GO) test -count 1 -timeout 0 -run Estates ./internal/route -seeds 5000

# Against the Rancher that RANCHER_URL names. It only reads unless it is allowed more: see the testing guide.
test-live: build standin
	$(WITH_PROGRAMS) $(GO) test -tags live -count 1 -timeout 0 -v -skip OnTheSimulator $(TESTARGS) ./internal/test/live

.PHONY: standin
standin:
	$(GO) -C tools/standin build -o $(CURDIR)/bin/rancher-standin .

demo: build
	terraform=$$(scripts/tool terraform) && TERRAFORM=$$terraform scripts/demo

# Refreshes the embedded catalog from the makers' addresses, or only from the sources named. See the catalog guide.
catalog:
	@$(GO) run ./internal/catalog/cmd/refresh -metadata "$(METADATA)" -rancher "$(RANCHER)" -releases "$(RELEASES)" -tags "$(TAGS)" \
		-apps "$(APPS)" $(foreach index,$(CHARTS),-charts "$(index)") $(foreach page,$(NOTES),-notes "$(page)")

# The figures of the guide to limits and performance, some of them beside those of the released build. BENCH picks some by name.
BENCH ?= .
bench: build
	GO="$(GO)" scripts/build-released
	terraform=$$(scripts/tool terraform) && TERRAFORM=$$terraform $(GO) test -p 1 -run '^$$' -bench '$(BENCH)' -timeout 2h \
		$$(git grep -l '^func Benchmark' -- internal | xargs -n 1 dirname | sort -u | sed 's|^|./|')
	$(GO) test -count 1 -run VirtualTime -v ./internal/rollout -measure
	@echo "The same in the released source:"
	$(GO) -C bin/_released test -count 1 -run VirtualTime -v ./internal/rollout -measure

lint:
	@unformatted=$$(gofmt -l *.go internal tools) && test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	$(GO) vet -tags integration,live,release ./...
	$(GO) -C tools/standin vet ./...
	scripts/lint

# An older Terraform, or OpenTofu, would silently leave out the pages of actions and list resources.
docs:
	$(GO) run ./internal/cmd/findings-page > templates/guides/findings.md.tmpl
	terraform=$$(scripts/tool terraform-newest) && PATH="$$(dirname "$$terraform"):$$PATH" \
		$(GO) tool -modfile tools/go.mod tfplugindocs generate --provider-name rancherupgrade

PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
# The newest release's tag, where there is one.
VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --abbrev=0 --match 'v[0-9]*' --exclude '*-*' 2>/dev/null)),0.1.0)
.PHONY: install test-integration test-release

# Lays out a mirror in which a plain `terraform init`, or `tofu init`, finds the provider.
install:
	$(GO) build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/install/$(BINARY) .
	GO="$(GO)" scripts/install bin/install/$(BINARY) "$(VERSION)" "$(PLUGIN_DIR)"

# Against a real Podman, kube-apiserver and etcd, which it installs. Needs Linux, and root or sudo.
test-integration:
	GO="$(GO)" scripts/test-integration $(TESTARGS)

# Builds this platform's zip, and upgrades a simulated cluster with it and with `make install` in a clone of HEAD.
test-release:
	scripts/lint-release
	scripts/package
	terraform=$$(scripts/tool terraform) && TERRAFORM=$$terraform GO="$(GO)" scripts/test-tagged release $(TESTARGS)
