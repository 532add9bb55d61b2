rancher: { version: v2.11.3, install: docker }
node_time: 20ms
clusters:
  - { name: prod, version: v1.31.14+rke2r1, workers: 1 }
  - { name: dev, version: v1.31.14+rke2r1, workers: 1 }
