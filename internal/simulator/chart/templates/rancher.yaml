apiVersion: v1
kind: ConfigMap
metadata:
  name: rancher-config
data:
  hostname: {{ .Values.hostname | quote }}
  auditLevel: {{ .Values.auditLog.level | quote }}
  defaultsOf: {{ .Values.defaultsOf | quote }}
{{- if .Values.bootstrapPassword }}
---
apiVersion: v1
kind: Secret
metadata:
  name: bootstrap-secret
data:
  bootstrapPassword: {{ .Values.bootstrapPassword | b64enc }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rancher
  labels:
    app: rancher
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: rancher
  template:
    metadata:
      labels:
        app: rancher
    spec:
      containers:
        - name: rancher
          image: {{ .Values.rancherImage }}:{{ .Values.rancherImageTag | default .Chart.AppVersion }}
