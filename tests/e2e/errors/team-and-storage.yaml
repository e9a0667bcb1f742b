team:
  cut: { ssh_keys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGxvcmVtIGlwc3Vt cut@laptop"] }
  lost: { ssh_keys: [keys/lost.pub], sudo: false }
  keyless: {}
storage:
  system: { provider: sandbox, kind: shared, mount: /usr/data }
  relative: { provider: sandbox, kind: shared, mount: data }
  bucket: { provider: sandbox, kind: bucket }
  outer: { provider: sandbox, kind: shared, mount: /data }
  inner: { provider: sandbox, kind: shared, mount: /data/sets/ }
nodes:
  gpu: { provider: sandbox, storage: [outer, inner, outre] }
