# For each provisioned cluster: what a hop's wait watches there. Its owner has this already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rancherupgrade-cluster-watch
rules:
  - apiGroups: ["", batch]
    resources: [nodes, jobs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rancherupgrade-cluster-watch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rancherupgrade-cluster-watch}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
