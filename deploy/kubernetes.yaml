# The demo as plain replicas. docs/operations.md explains the numbers.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: heddle
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: heddle
  template:
    metadata:
      labels:
        app.kubernetes.io/name: heddle
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # The drain delay (10 s), the grace period (20 s), cancelled tasks (10 s) and some to spare.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false # They would set HEDDLE_* variables, which the image reads.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: heddle
          image: heddle:0.1.0 # Build the Dockerfile, push it, and name it here.
          # Probes come to the pod's address, not to its loopback.
          args: [demo, --admin-host=0.0.0.0, --drain-delay=10s, --loops=2]
          env:
            - name: JAVA_OPTS
              # What the heap leaves of the memory limit is mostly the stack budget.
              value: -Xmx512m -XX:+ExitOnOutOfMemoryError
          ports:
            - name: http
              containerPort: 8080
            - name: admin
              containerPort: 9090
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 2Gi
          startupProbe:
            httpGet: {path: /health, port: admin}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /ready, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp # Native libraries are unpacked here.
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir:
            sizeLimit: 64Mi
---
apiVersion: v1
kind: Service
metadata:
  name: heddle
spec:
  selector:
    app.kubernetes.io/name: heddle
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: heddle
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: heddle
---
# The admin port asks for no password. The pod's own node, and so its probes, can always connect.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: heddle
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: heddle
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: admin
