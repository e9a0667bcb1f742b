name: bench
state: s3://bench-state/ingot
providers:
  aws: { region: us-east-1, ssh_from: [203.0.113.0/24] }
storage:
  data: { provider: aws, kind: shared, mount: /data }
nodes:
  gpu: { provider: aws, count: NODES, instance_type: g5.xlarge, disk: 200GB, storage: [data] }
