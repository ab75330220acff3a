# In the parent chart's values, these go under `skylight`.

enabled: true
# The image built from Dockerfile.broker with `--target skylight`. Empty means the parent's `image`,
# with mothership-skylight in place of mothership-broker.
image: ""
# With `enabled: false`, the address of a maritime API that runs elsewhere. It receives users' JWTs.
externalUrl: ""
# These profiles get the API as their upstream `skylight`, unless they define that upstream.
profiles: [shippy]
# Serve demo data, with synthetic ships.
demo: false
# The JWT claim that names a user's organisation.
orgClaim: org
# Who may upload files. Empty means the API's default.
loaders:
  # The JWT claim to check. The default is `roles`.
  claim: ""
  # The value that allows loading for oneself or one's organisation. Default: `skylight-loader`.
  value: ""
  # The value that allows loading for everyone. Default: `skylight-public-loader`.
  publicValue: ""
# Users' own Skylight accounts.
live:
  # Skylight's GraphQL endpoint. Empty means the API's default.
  url: ""
  # A Secret with the key that encrypts their linked tokens. Without it, linking is off.
  existingSecret:
    name: ""
    key: token-key
# The only addresses to which alerts may be sent, by name. See docs/operators/webhooks.md.
#   duty_desk:
#     url: https://ops.example.org/skylight
#     owners: ["org:coast-guard"]
#     existingSecret: {name: duty-desk-webhook, key: secret}
webhooks: {}
# Keeps the store in an S3 bucket. The API then has no volume, and can have several replicas.
bucket:
  # s3://BUCKET or s3://BUCKET/PREFIX. Nothing else may use the same prefix.
  url: ""
  # The server's URL, if it is not Amazon's.
  endpoint: ""
  region: ""
  # The access key's id, and a Secret in the release's namespace with its secret.
  keyId: ""
  existingSecret:
    name: ""
    key: bucket-secret
  # In place of a key: a service account of yours that has an AWS role.
  serviceAccountName: ""
# More than one needs a bucket.
replicas: 1
volume:
  # Without a volume or a bucket, loaded and saved data is lost when the pod stops.
  enabled: true
  size: 10Gi
  # Empty means the cluster's default.
  storageClass: ""
  existingClaim: ""
resources:
  requests: {cpu: 100m, memory: 512Mi}
  # Two users' loads can run at once, and each may take 1,400 MiB.
  limits: {memory: 4Gi}
disruptionBudget: {}
scheduling: {}
podLabels: {}
podAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# Scheduled loads by name, each a CronJob. docs/operators/deployment.md describes the fields.
loads: {}
# The resources of a scheduled load, which only uploads files.
loadResources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}
# Live NMEA feeds by name, each a Deployment. docs/operators/deployment.md describes the fields.
feeds: {}
feedResources:
  requests: {cpu: 100m, memory: 384Mi}
  limits: {memory: 1Gi}
# More egress rules for each feed's NetworkPolicy.
feedEgress: []
