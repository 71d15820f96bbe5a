apiVersion: v1
kind: ConfigMap
metadata: {name: from-a-file, namespace: default}
data: {a: b}
