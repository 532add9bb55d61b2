# For each cluster: the repair addon-drift, for the add-ons that come with RKE2 and K3s. Its owner has this already.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rancherupgrade-addon-repair
  namespace: kube-system
rules:
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rancherupgrade-addon-repair
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rancherupgrade-addon-repair}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: u-example}
