apiVersion: v1
kind: Namespace
metadata:
  name: system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: hawser
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hawser
    spec:
      serviceAccountName: manager
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          # No image is published. Put bin/manager in one, and name it with `kustomize edit set image`.
          image: localhost/hawser-manager:dev
          args: [--leader-elect]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          livenessProbe:
            httpGet: {path: /healthz, port: 9440}
          readinessProbe:
            httpGet: {path: /readyz, port: 9440}
          volumeMounts:
            - name: artifacts
              mountPath: /var/cache/hawser
      volumes:
        - name: artifacts
          emptyDir: {}
