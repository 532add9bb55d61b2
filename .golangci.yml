version: "2"
run:
  build-tags: [integration, live, release]
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gosec
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        old-sdk:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use terraform-plugin-framework and terraform-plugin-testing
        terraform-only-in-provider:
          files: ["**/internal/**", "!**/internal/provider/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-framework
              desc: only internal/provider imports Terraform's framework
        simulator-shares-no-code:
          files: ["**/internal/simulator/*.go", "!$test"]
          deny:
            - pkg: github.com/rancherupgrade/terraform-provider-rancherupgrade
              desc: shared code would hide the same mistake in the provider and in its test
        # The rules below this one are the layers of CONTRIBUTING.md. This one names the packages that they use,
        # and keeps test code out of the provider.
        no-test-code: &layer
          list-mode: lax
          files: ["**/*.go", "!$test", "!**/internal/simulator/**", "!**/internal/testutil/**", "!**/tools/**"]
          deny:
            - pkg: github.com/rancherupgrade/terraform-provider-rancherupgrade/internal
              desc: see the import rules in CONTRIBUTING.md
          allow:
            - &background github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background
            - &catalog github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog
            - &check github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check
            - &cli github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/cli
            - &client github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client
            - &clock github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock
            - &diagnose github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose
            - &driver github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver
            - &driver-app github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/app
            - &driver-cluster github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster
            - &driver-helm github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/helmupgrade
            - &driver-only github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver$
            - &driver-server github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server
            - &engine github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine
            - &event github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event
            - &finding github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding
            - &gate github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate
            - &guard github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/guard
            - &inventory github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory
            - &journal github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal
            - &lock github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock
            - &owner github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/owner
            - &provider github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/provider
            - &report github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/report
            - &rollout github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout
            - &route github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route
            - &text github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text
            - &upgrade github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade
            - &version github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version
        shared:
          <<: *layer
          files: ["**/internal/text/**", "**/internal/version/**", "**/internal/clock/**", "**/internal/finding/**",
            "**/internal/background/**", "**/internal/catalog/**", "**/internal/owner/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *catalog]
        report:
          <<: *layer
          files: ["**/internal/report/*.go", "!$test"]
          allow: [*text, *version, *finding]
        route:
          <<: *layer
          files: ["**/internal/route/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *catalog, *owner]
        client:
          <<: *layer
          files: ["**/internal/client/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *client, *background]
        journal-and-lock:
          <<: *layer
          files: ["**/internal/journal/**", "**/internal/lock/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *client, *background]
        gate-and-event:
          <<: *layer
          files: ["**/internal/gate/**", "**/internal/event/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *journal, *client, *gate, *event]
        driver:
          <<: *layer
          files: ["**/internal/driver/*.go", "!$test"]
          allow: [*text, *version, *clock, *finding, *journal]
        engine:
          <<: *layer
          files: ["**/internal/engine/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *driver-only, *journal, *lock, *gate, *event, *background]
        inventory:
          <<: *layer
          files: ["**/internal/inventory/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *client, *catalog, *owner, *background]
        diagnose:
          <<: *layer
          files: ["**/internal/diagnose/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *driver-only, *client]
        check:
          <<: *layer
          files: ["**/internal/check/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *check, *driver-only, *inventory, *catalog, *owner, *diagnose,
            *client, *journal, *background]
        cluster-drivers:
          <<: *layer
          files: ["**/internal/driver/cluster/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *driver-only, *driver-cluster, *check, *inventory, *catalog,
            *owner, *route, *diagnose, *client, *journal, *lock]
        server-drivers:
          <<: *layer
          files: ["**/internal/driver/server/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *driver-only, *driver-server, *driver-helm, *check, *inventory,
            *catalog, *owner, *diagnose, *client, *journal, *lock]
        app-driver:
          <<: *layer
          files: ["**/internal/driver/app/**", "**/internal/driver/helmupgrade/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *driver-only, *driver-app, *driver-helm, *check, *inventory,
            *catalog, *owner, *route, *diagnose, *client, *journal]
        rollout:
          <<: *layer
          files: ["**/internal/rollout/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *route, *catalog, *owner, *inventory, *engine, *driver-only,
            *journal, *lock, *gate, *event]
        guard:
          <<: *layer
          files: ["**/internal/guard/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *client]
        provider-and-cli:
          <<: *layer
          files: ["**/internal/provider/**", "**/internal/cli/**", "!$test"]
          allow: [*text, *version, *clock, *finding, *upgrade, *guard, *catalog, *route, *rollout, *driver-only,
            *journal, *gate, *event, *diagnose, *client, *report]
    lll:
      line-length: 120
      tab-width: 2
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tests and their helpers run programs and read files that they name themselves.
      - linters: [gosec]
        path: (_test\.go|internal/testutil/.*)$
      # A test's helper takes what its cases are about, even where they agree today.
      - linters: [unparam]
        path: _test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
