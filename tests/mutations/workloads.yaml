objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 3
      minReadySeconds: 5
      progressDeadlineSeconds: 60
      revisionHistoryLimit: 2
      strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
      selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
      template: &template
        metadata: {labels: {app: web}, annotations: {note: x}}
        spec:
          volumes: [{name: map, configMap: {name: settings}}]
          containers:
            - name: c
              image: example.com/web:1
              ports: [{name: http, containerPort: 80}]
              env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
              resources: {limits: {memory: 1Gi}}
              volumeMounts: [{name: map, mountPath: /etc/web}]
    status:
      observedGeneration: 1
      replicas: 3
      updatedReplicas: 3
      readyReplicas: 2
      availableReplicas: 2
      unavailableReplicas: 1
      collisionCount: 1
      conditions: [{type: Available, status: "True", reason: Enough}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: recreated}
    spec:
      strategy: {type: Recreate}
      selector: &selector {matchLabels: {app: web}}
      template: &small
        metadata: {labels: {app: web}}
        spec: {containers: [{name: c, image: i}]}
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata: {name: web}
    spec: {replicas: 2, minReadySeconds: 1, selector: *selector, template: *small}
    status: &counts {replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 1, availableReplicas: 1, observedGeneration: 1}
  - apiVersion: v1
    kind: ReplicationController
    metadata: {name: web}
    spec: {replicas: 2, minReadySeconds: 1, selector: {app: web}, template: *small}
    status: *counts
  - {apiVersion: v1, kind: PodTemplate, metadata: {name: web}, template: *small}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      minReadySeconds: 1
      revisionHistoryLimit: 3
      updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}}
      selector: *selector
      template: *template
    status: {currentNumberScheduled: 2, desiredNumberScheduled: 2, numberMisscheduled: 0, numberReady: 1, numberAvailable: 1, numberUnavailable: 1, updatedNumberScheduled: 2, collisionCount: 1}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 3
      serviceName: db
      podManagementPolicy: Parallel
      minReadySeconds: 2
      ordinals: {start: 1}
      updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
      persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
      selector: *selector
      template:
        metadata: {labels: {app: web}}
        spec:
          volumes: [{name: keys, secret: {secretName: keys}}]
          containers: [{name: c, image: i, volumeMounts: [{name: data, mountPath: /data}]}]
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 1Gi}}}
    status: {replicas: 3, readyReplicas: 2, currentReplicas: 2, updatedReplicas: 1, availableReplicas: 2, collisionCount: 0, currentRevision: db-1}
  - {apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: db-1}, revision: 1, data: {spec: {a: b}}}

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: running}
    spec:
      completions: 4
      parallelism: 2
      backoffLimit: 3
      activeDeadlineSeconds: 600
      ttlSecondsAfterFinished: 60
      template: &once
        metadata: {labels: {app: batch}}
        spec: {restartPolicy: Never, containers: [{name: c, image: i}]}
    status:
      startTime: "2020-01-01T00:00:00Z"
      active: 2
      ready: 1
      terminating: 1
      succeeded: 1
      failed: 1
      uncountedTerminatedPods: {succeeded: [u1], failed: [u2]}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: indexed}
    spec:
      completionMode: Indexed
      completions: 6
      parallelism: 3
      backoffLimitPerIndex: 1
      maxFailedIndexes: 2
      podReplacementPolicy: Failed
      managedBy: example.com/queue
      successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 2}]}
      podFailurePolicy:
        rules:
          - {action: FailIndex, onExitCodes: {containerName: c, operator: In, values: [1, 42]}}
          - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      template: *once
    status: {startTime: "2020-01-01T00:00:00Z", active: 1, succeeded: 3, failed: 2, completedIndexes: "0,3-4", failedIndexes: "1"}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: complete}
    spec: {manualSelector: true, selector: {matchLabels: {app: batch}}, template: *once}
    status:
      startTime: "2020-01-01T00:00:00Z"
      completionTime: "2020-01-01T00:05:00Z"
      succeeded: 1
      conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: failed}
    spec: {template: *once}
    status:
      startTime: "2020-01-01T00:00:00Z"
      failed: 7
      conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True", reason: BackoffLimitExceeded}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: suspended}
    spec:
      suspend: true
      template:
        spec:
          restartPolicy: OnFailure
          nodeSelector: {pool: spot}
          tolerations: [{key: spot, operator: Exists}]
          containers: [{name: c, image: i, resources: {requests: {cpu: "1"}}}]
    status: {conditions: [{type: Suspended, status: "True"}]}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: nightly}
    spec:
      schedule: "*/5 1-3 * jan mon"
      timeZone: Europe/Paris
      concurrencyPolicy: Forbid
      startingDeadlineSeconds: 30
      successfulJobsHistoryLimit: 1
      failedJobsHistoryLimit: 2
      jobTemplate: {metadata: {labels: {a: b}}, spec: {backoffLimit: 1, template: *once}}
    status: {lastScheduleTime: "2020-01-01T00:00:00Z", active: [{kind: Job, name: nightly-1}]}

  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      minReplicas: 2
      maxReplicas: 10
      scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}
      metrics:
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}
        - {type: ContainerResource, containerResource: {name: memory, container: c, target: {type: AverageValue, averageValue: 1Gi}}}
        - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: "10"}}}
        - type: Object
          object: {describedObject: {apiVersion: v1, kind: Service, name: web}, metric: {name: hits}, target: {type: Value, value: 2k}}
        - type: External
          external: {metric: {name: queue, selector: {matchLabels: {a: b}}}, target: {type: Value, value: "30"}}
      behavior:
        scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min, policies: [{type: Percent, value: 10, periodSeconds: 60}]}
    status: {currentReplicas: 2, desiredReplicas: 3, conditions: [{type: AbleToScale, status: "True"}]}
  - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {name: plain}
    spec: {minReplicas: 1, maxReplicas: 3, targetCPUUtilizationPercentage: 70, scaleTargetRef: *target}
    status: {currentReplicas: 1, desiredReplicas: 1}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: web}
    spec: {minAvailable: 50%, selector: *selector, unhealthyPodEvictionPolicy: AlwaysAllow}
    status:
      disruptionsAllowed: 1
      currentHealthy: 3
      desiredHealthy: 2
      expectedPods: 3
      conditions: [{type: DisruptionAllowed, status: "True", reason: SufficientPods, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]

grafts:
  PodDisruptionBudget.spec: [{maxUnavailable: 1}]
  Deployment.spec: [{paused: true}]
  updateStrategy: [{type: OnDelete}]
  CronJob.spec: [{schedule: "@hourly"}, {schedule: "TZ=UTC 0 * * * *"}, {schedule: "61 * * * *"}, {schedule: "5-1 * * * *"}, {timeZone: Mars/Olympus}]
