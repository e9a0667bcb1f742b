state:
  url: s3://Acme_Infra/llm-team
  endpoint: minio.example.com
  lease: 1s
  regoin: us-east-1
