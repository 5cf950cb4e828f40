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
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
          - name: head
            image: &image YOUR-IMAGE  # Python with arena installed, and bubblewrap for --sandbox local
            env: &quiet
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: RAY_worker_niceness, value: "0"}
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
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              env: *quiet
              resources:
                limits: {cpu: "8", memory: 32Gi}
