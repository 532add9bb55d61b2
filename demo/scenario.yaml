rancher: { version: v2.9.3, edition: community, install: docker }
node_time: 300ms
clusters:
  - { name: prod, kind: rke2, version: v1.27.16+rke2r2, control_planes: 3, workers: 3 }
