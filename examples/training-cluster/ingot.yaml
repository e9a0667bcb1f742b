# 32 A100s on AWS, with a shared file system and state for a whole team. It bills from the moment that you apply.
# Change the three lines marked below. `ingot apply --rehearse` tries it on this machine first, for nothing.
# The account needs quota for 384 on-demand P vCPUs and 4 Elastic IPs; the plan checks both.
name: training-cluster
state: s3://your-bucket/training-cluster   # CHANGE; Ingot offers to create the bucket

vars:
  size: 4                                  # ingot apply --var size=2

providers:
  aws:
    region: us-east-1
    ssh_from: [203.0.113.0/24]             # CHANGE to your office or VPN; only SSH is open, and only to these

# team:                                    # CHANGE to let others in; without it, only your own key is
#   me: { ssh_keys: [keys/me.pub] }
#   ci: { ssh_keys: [keys/ci.pub] }

stacks:
  train:
    driver: 550
    cuda: 12.4
    cudnn: 9.1.0
    python: 3.11
    pytorch: 2.4.0
    packages: [transformers==4.44.0, datasets==2.21.0]

storage:
  data: { provider: aws, kind: shared, mount: /data }   # EFS; `ingot destroy` keeps it

nodes:
  gpu:
    provider: aws
    count: "{{ size }}"                    # in one placement group, joined by EFA
    instance_type: p4d.24xlarge
    disk: 200GB
    stack: train
    storage: [data]

outputs:
  login: "{{ nodes.gpu[0].login }}"
