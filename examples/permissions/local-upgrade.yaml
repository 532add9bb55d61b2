# For the local cluster: the snapshot and the version of the provisioned cluster prod. Its owner has this already.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rancherupgrade-upgrade
  namespace: fleet-default
rules:
  - apiGroups: [provisioning.cattle.io]
    resources: [clusters]
    resourceNames: [prod]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rancherupgrade-upgrade
  namespace: fleet-default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rancherupgrade-upgrade}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
