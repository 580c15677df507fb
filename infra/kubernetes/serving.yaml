# An autoscaling GPU endpoint. See docs/operations.md.
# The secret `unhaze` holds UNHAZE_TOKEN, RAY_AUTH_TOKEN and MLFLOW_TRACKING_URI.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: unhaze
spec:
  # To roll out, change `model` to the new champion's number and apply the file again.
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000, request_timeout_s: 120}
    applications:
      - name: unhaze
        route_prefix: /
        import_path: serving.declared:front
      - name: unhaze-model-swift
        route_prefix: /v1/models/swift/dehaze
        import_path: serving.declared:model
        args:
          model: swift/1
          settings: {gpus_per_replica: 0.25, min_replicas: 1, max_replicas: 16}
  rayClusterConfig:
    rayVersion: 2.61.0
    enableInTreeAutoscaling: true
    autoscalerOptions:
      envFrom: &secrets
        - secretRef: {name: unhaze}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          securityContext: &user {runAsNonRoot: true, runAsUser: 1000}
          containers:
            - name: head
              image: unhaze:cuda
              envFrom: *secrets
              env:
                - {name: RAY_AUTH_MODE, value: token}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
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
                  limits: {cpu: "5", memory: 16Gi, nvidia.com/gpu: "1"}
---
# Ray's proxy takes in a body of any size, so the cap on bytes stands in front of it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: unhaze
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 50m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "130"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [unhaze.example.com], secretName: unhaze-tls}
  rules:
    - host: unhaze.example.com
      http:
        paths:
          # Only the routes that ask for the token.
          - path: /v1
            pathType: Prefix
            backend:
              service: {name: unhaze-serve-svc, port: {number: 8000}}
