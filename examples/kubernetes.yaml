# Builds a program's pipelines as an indexed Job, then merges and publishes them.
#
#   kubectl apply -f kubernetes.yaml -l step=build
#   kubectl wait --for=condition=complete --timeout=2h job/vkwarm-build
#   kubectl apply -f kubernetes.yaml -l step=publish
#
# The image is yours: it holds vkwarm, and in /prebuild targets.toml, the drivers and game.seed.
# `vkwarm-shards` is an empty ReadWriteMany volume. The secret `vkwarm-publish` holds
# VKWARM_SIGNING_KEY, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION.
apiVersion: batch/v1
kind: Job
metadata:
  name: vkwarm-build
  labels: { step: build }
spec:
  completionMode: Indexed
  # A pod is told its index and not this count, which `--shard auto/4` must repeat.
  completions: 4
  parallelism: 4
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: build
          image: registry.example.com/game/prebuild:latest
          workingDir: /prebuild
          command: [sh, -ec]
          args:
            - |
              exec vkwarm precompile game.seed --all-targets --shard auto/4 --max-unsupported 0 \
                --jobs 8 --memory-limit 6GiB --cache "/work/shards/$JOB_COMPLETION_INDEX.vkw"
          resources:
            requests: { cpu: "8", memory: 8Gi }
            limits: { memory: 8Gi }
          volumeMounts:
            - { name: shards, mountPath: /work }
      volumes:
        - name: shards
          persistentVolumeClaim: { claimName: vkwarm-shards }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: vkwarm-publish
  labels: { step: publish }
spec:
  backoffLimit: 1
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: publish
          image: registry.example.com/game/prebuild:latest
          workingDir: /prebuild
          command: [sh, -ec]
          args:
            - |
              vkwarm merge /work/shards --cache /work/merged.vkw
              vkwarm push s3://example-bucket/vkwarm --cache /work/merged.vkw --app game --all-targets
          envFrom:
            - secretRef: { name: vkwarm-publish }
          volumeMounts:
            - { name: shards, mountPath: /work }
      volumes:
        - name: shards
          persistentVolumeClaim: { claimName: vkwarm-shards }
