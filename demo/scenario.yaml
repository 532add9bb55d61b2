# A community Rancher in Docker that is five minors behind, with one RKE2 cluster.
rancher: { version: v2.7.1, edition: community, install: docker }
node_time: 150ms
clusters:
  - name: prod
    kind: rke2
    version: v1.24.17+rke2r1
    control_planes: 3
    workers: 3
    faults:
      # The hop to 1.28 hangs on "waiting for kubelet to update", though the node is done.
      - { type: stale_machine, at: "1.28" }
