# An agent with agentcol beside it, which masks secrets and forwards to gateway.yaml.
# Copy the initContainer and its volumes into your own workload (Kubernetes 1.29 or later).
#
# This is a StatefulSet so that the queue outlives the pod. In a Deployment, use an
# emptyDir: then what the gateway has not yet taken is lost when the pod is deleted.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: my-agent
spec:
  serviceName: my-agent
  selector:
    matchLabels: {app: my-agent}
  template:
    metadata:
      labels: {app: my-agent}
    spec:
      securityContext:
        fsGroup: 65532
      initContainers:
        - name: agentcol
          image: agentcol # Built from the Dockerfile, in your registry.
          # Makes this a sidecar, which starts before the agent and stops after it.
          restartPolicy: Always
          args: [--config=builtin:sidecar]
          env:
            - name: AGENTCOL_GATEWAY
              value: https://agentcol:4318
            - name: AGENTCOL_INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: agentcol, key: ingest-token}
            - name: AGENTCOL_TLS_CA
              value: /tls/ca.crt
          # Every port is on the pod's loopback, which an httpGet probe cannot reach.
          startupProbe:
            exec:
              command: [/agentcol, health]
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            exec:
              command: [/agentcol, health]
            periodSeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 96Mi}
            # Above memory_limiter's 768 MiB.
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: agentcol-queue, mountPath: /data}
            - {name: agentcol-ca, mountPath: /tls, readOnly: true}
      containers:
        - name: agent
          image: my-agent
          env:
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: http://127.0.0.1:4318
            - name: OTEL_EXPORTER_OTLP_PROTOCOL
              value: http/protobuf
      volumes:
        - name: agentcol-ca
          secret:
            secretName: agentcol-tls
            # Not the gateway's key.
            items: [{key: ca.crt, path: ca.crt}]
  volumeClaimTemplates:
    - metadata:
        name: agentcol-queue
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # A queue of up to 1 GiB for traces, another for logs, and room to compact them.
          requests: {storage: 4Gi}
