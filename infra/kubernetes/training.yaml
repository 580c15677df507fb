# A Ray cluster whose GPU workers scale from zero. See docs/operations.md.
# The secret `unhaze` holds RAY_AUTH_TOKEN, the AWS variables and MLFLOW_TRACKING_URI.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: unhaze-training
spec:
  rayVersion: 2.61.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    envFrom: &secrets
      - secretRef: {name: unhaze}
  headGroupSpec:
    # Training is placed on the workers alone.
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        securityContext: &user {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
        containers:
          - name: head
            image: unhaze:cuda
            envFrom: *secrets
            env:
              - {name: RAY_AUTH_MODE, value: token}
            resources:
              limits: {cpu: "4", memory: 16Gi}
            volumeMounts:
              - {name: workspace, mountPath: /workspace}
        volumes:
          - name: workspace
            persistentVolumeClaim: {claimName: unhaze-workspace}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          securityContext: *user
          containers:
            - name: worker
              image: unhaze:cuda
              envFrom: *secrets
              env:
                - {name: RAY_AUTH_MODE, value: token}
              resources:
                limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: unhaze-workspace
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 200Gi}
