# Two replicas on a PostgreSQL of your own. docs/how-to/deploy.md shows how to make the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tocsin
  labels: &labels
    app.kubernetes.io/name: tocsin
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # A Service named tocsin would otherwise add TOCSIN_… variables of its own.
      enableServiceLinks: false
      # Longer than the preStop pause and --shutdown-grace together.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: tocsin
          # Build the Dockerfile, push the image, and name it here.
          image: registry.example.com/tocsin:0.2.0
          env:
            # Named one by one, so that a missing key stops the pod. Without a database URL, each
            # replica would run a private database and lose it with the pod.
            - name: TOCSIN_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: tocsin, key: database-url}
            - name: TOCSIN_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: tocsin, key: admin-token}
            - name: TOCSIN_METRICS_TOKEN
              valueFrom:
                secretKeyRef: {name: tocsin, key: metrics-token}
            - name: TOCSIN_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: tocsin, key: secret-key}
          ports:
            - {name: grpc, containerPort: 7420}
            - {name: http, containerPort: 7421}
          # A replica listens only once it has migrated the schema.
          startupProbe:
            httpGet: {port: http, path: /healthz}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {port: http, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
          # This one ignores the database: a restart would lose the outcomes that wait for it.
          livenessProbe:
            httpGet: {port: http, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Gives the Service time to stop sending calls here.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: tocsin
  labels: &labels
    app.kubernetes.io/name: tocsin
spec:
  selector: *labels
  ports:
    - {name: grpc, port: 7420, targetPort: grpc, appProtocol: grpc}
    - {name: http, port: 7421, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tocsin
spec:
  maxUnavailable: 1
  # So that a database outage, which leaves no replica ready, does not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tocsin
