# One agentcol that stores and shows what the sidecars send. It needs two Secrets:
#
#   agentcol      ingest-token, and admin-token (16 characters or more)
#   agentcol-tls  tls.crt for the name "agentcol", tls.key and ca.crt, as cert-manager writes them
apiVersion: v1
kind: Service
metadata:
  name: agentcol
spec:
  selector: {app: agentcol}
  ports:
    - {name: otlp-grpc, port: 4317}
    - {name: otlp-http, port: 4318}
    - {name: events, port: 4319}
    - {name: ui, port: 8765}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agentcol
spec:
  serviceName: agentcol
  # A second replica would hold other halves of the same runs.
  replicas: 1
  selector:
    matchLabels: {app: agentcol}
  template:
    metadata:
      labels: {app: agentcol}
    spec:
      automountServiceAccountToken: false
      # The Service's own AGENTCOL_* variables are not settings.
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: agentcol
          image: agentcol # Built from the Dockerfile, in your registry.
          # Nothing is deleted unless you add, say, --set=exporters.sqlite.retention.max_size=40GB
          args: [--config=builtin:gateway]
          env:
            - name: AGENTCOL_INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: agentcol, key: ingest-token}
            - name: AGENTCOL_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: agentcol, key: admin-token}
            - name: AGENTCOL_TLS_CERT
              value: /tls/tls.crt
            - name: AGENTCOL_TLS_KEY
              value: /tls/tls.key
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 8765, path: /healthz}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {scheme: HTTPS, port: 8765, path: /healthz}
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            # Above memory_limiter's 768 MiB.
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: tls, secret: {secretName: agentcol-tls}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # Block storage: SQLite is not safe on a network file system.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
