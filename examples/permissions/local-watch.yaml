# For the local cluster: one watch of each kind for all clusters in flight. Without it, a wait polls them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rancherupgrade-watch
rules:
  - apiGroups: [management.cattle.io, provisioning.cattle.io]
    resources: [clusters]
    verbs: [list, watch]
  - apiGroups: [rke.cattle.io, cluster.x-k8s.io]
    resources: [rkecontrolplanes, etcdsnapshots, machines]
    verbs: [list, watch]
  # With more than 1,000 nodes in the estate, Rancher lists these much faster than /v3/nodes.
  - apiGroups: [management.cattle.io]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rancherupgrade-watch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rancherupgrade-watch}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
