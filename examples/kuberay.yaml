# A Ray cluster for arena. docs/clusters.md says how to use it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: arena-runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: arena
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token}
  headGroupSpec:
    rayStartParams: {num-cpus: "0", node-manager-port: "6380"}
    template:
      spec:
        securityContext: {fsGroup: 1000}  # so that a user other than root can write to /runs
        containers:
          - name: head
            image: &image YOUR-IMAGE  # bash and Python with arena on PATH, and bubblewrap for --sandbox local
            env: &quiet
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_worker_niceness, value: "0"}
            # KubeRay's own probes call an HTTP server that Ray starts only with its extra `default`.
            readinessProbe: &ready
              tcpSocket: {port: 6380}
              periodSeconds: 5
              failureThreshold: 10
            livenessProbe: &alive
              tcpSocket: {port: 6380}
              initialDelaySeconds: 30
              periodSeconds: 5
              failureThreshold: 120
            envFrom:
              - secretRef: {name: provider-keys}  # the head alone needs them
            resources:
              limits: {cpu: "4", memory: 8Gi}
            volumeMounts:
              - {name: runs, mountPath: /runs}
        volumes:
          - name: runs
            persistentVolumeClaim: {claimName: arena-runs}
  workerGroupSpecs:
    - groupName: seats
      replicas: 4
      minReplicas: 4
      maxReplicas: 4
      rayStartParams: {node-manager-port: "6380"}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              env: *quiet
              readinessProbe: *ready
              livenessProbe: *alive
              resources:
                limits: {cpu: "8", memory: 32Gi}
