# For the local cluster: the repair stale-machine.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rancherupgrade-machine-repair
  namespace: fleet-default
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rancherupgrade-machine-repair
  namespace: fleet-default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rancherupgrade-machine-repair}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
