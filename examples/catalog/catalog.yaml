# An invented Rancher 2.16, to show the form.
rancher_releases:
  - version: 2.16.1
    editions: [community, prime]

rancher_windows:
  - from: 2.16.0
    kubernetes: ["1.35", "1.36", "1.37"]
    rke1: []
    chart_below: "1.38"

hazards:
  # Keep every cluster off one patch. A hop to 1.36 then takes the one before it.
  - id: our-storage-driver
    component: kubernetes
    to: "=1.36.3"
    detection: version
    severity: block
    summary: Our storage driver fails on this patch.
    remedy: Wait for the next one.
  # Correct one field of a hazard that the catalog has.
  - id: cve-2026-44945
    severity: info
