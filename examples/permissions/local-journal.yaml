# For the local cluster: the journal and the lock of the cluster whose id is c-m-example.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rancherupgrade-journal
  namespace: c-m-example
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [rancherupgrade-journal]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [rancherupgrade-lock]
    verbs: [get, update]
  # Kubernetes cannot limit create to a name.
  - apiGroups: [""]
    resources: [configmaps, events]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rancherupgrade-journal
  namespace: c-m-example
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rancherupgrade-journal}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
---
# To wait while another run upgrades Rancher itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rancherupgrade-server-lock
  namespace: local
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [rancherupgrade-server-lock]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rancherupgrade-server-lock
  namespace: local
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rancherupgrade-server-lock}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
