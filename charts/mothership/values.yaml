# The identity provider whose JWTs users present. It is required.
oidc:
  # Required: the `iss` of the tokens.
  issuer: ""
  # Required: the `aud` that they must contain.
  audience: ""
  # Where the issuer's keys are, if the broker cannot use its discovery document.
  jwksUrl: ""
  # The public OAuth client that the web page signs users in with. Its redirect URI is /signed-in.
  clientId: ""
  # Auth0 and Entra ID need offline_access too. Leave it out for Keycloak and Cognito.
  scope: openid profile
  # Further parameters of the authorize request. Auth0 needs `audience`.
  authorizeParameters: {}
  # The origins of the issuer's endpoints, if they differ from the issuer's own.
  origins: []

web:
  # The origins of other frontends, whose pages may call the API.
  allowedOrigins: []
  # Raster tiles under the map, with {z}, {x} and {y}. Their server learns what users look at.
  tilesUrl: ""
  tilesCredit: ""

# The image built from Dockerfile.broker. The broker and the operator run it.
image: mothership-broker:0.1.0

# The group that owns the pods' volumes: a number, or `none` where the cluster assigns one.
# `auto` is `none` on OpenShift, and 10000 elsewhere.
fsGroup: auto

registry:
  # A prefix for every image name that has no slash, such as registry.example.org/team.
  address: ""
  # The JSON of a Docker config file. The chart turns it into a pull secret in both namespaces.
  credentials: ""
  # Your own pull secrets. Each must exist in both the release's namespace and the sandbox namespace.
  existingSecrets: []

# The address at which users reach this installation: the ingress's host, and the start of map links.
publicUrl: ""

# The Service of the API, in plain HTTP.
service:
  type: ClusterIP
  annotations: {}

# Traefik ends an upload after 60 s, and no annotation changes that. Give Traefik's own chart the
# values in files/traefik-values.yaml.
ingress:
  enabled: false
  # Empty means the cluster's default.
  className: ""
  annotations: {}
  tls:
    # Turn it off where TLS ends in front of the ingress.
    enabled: true
    # A Secret of type kubernetes.io/tls, yours or cert-manager's. Empty means RELEASE-tls.
    secretName: ""

# A CA that the broker, the maritime API and scheduled jobs trust in addition to the public roots.
# Set only one of the three sources.
privateCa:
  # In PEM form.
  certificates: ""
  existingConfigMap:
    name: ""
    key: ca.crt
  existingSecret:
    name: ""
    key: ca.crt

crds:
  # A job brings the CRDs up to date before each install and upgrade.
  upgrade: true

# A PriorityClass for the brokers, the operator and the maritime API, unless their `scheduling` names
# another. A node that is short of memory then evicts sandboxes before them. It preempts no pod.
priorityClass:
  create: true

limits:
  # Sleeping conversations have no sandbox, so they count towards neither of these two.
  sandboxesPerUser: 10
  # Counts the sandboxes of conversations. `sandboxes.quota` must allow these plus the warm ones.
  sandboxesInTotal: 80
  # For each user.
  messagesPerMinute: 300
  # For each sandbox.
  gatewayRequestsPerMinute: 1200
  # Model tokens, for each user.
  tokensPerDay: 20000000
  eventsPerRun: 250000
  mebibytesPerRun: 32
  unauthenticatedSockets: 256
  # What one user may keep of transcripts and attachments.
  storedMebibytesPerUser: 1024
  # The files that are saved from sandboxes. The first should not be below a profile's `disk`.
  savedMebibytesPerConversation: 512
  savedMebibytesPerUser: 5120
  savedFilesPerConversation: 100000
  socketsPerUser: 64
  # API requests, for each user.
  requestsPerSecond: 100

# The first two need the Prometheus Operator, and the third Grafana's sidecar. Set `labels` to
# whatever your Prometheus or Grafana selects.
monitoring:
  podMonitor:
    enabled: false
    labels: {}
  alerts:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

model:
  # Any Messages API server. With a key and no URL, Anthropic's.
  url: ""
  # The key, or a Secret in the release's namespace that holds it.
  key: ""
  existingSecret:
    name: ""
    key: model-key
  # The workspace to act in, for an Anthropic key that can act on several.
  workspaceId: ""

database:
  # postgresql://USER:PASSWORD@HOST/DATABASE, or a Secret in the release's namespace that holds it.
  # With neither, the broker keeps SQLite on the volume below.
  url: ""
  existingSecret:
    name: ""
    key: database-url
  # Without a bucket it also holds saved files, so allow for `limits.savedMebibytesPerUser`.
  volume:
    size: 10Gi
    # Empty means the cluster's default.
    storageClass: ""
    existingClaim: ""

# An S3 bucket for saved files and attachments. Without one, they are kept in the database.
bucket:
  # s3://BUCKET or s3://BUCKET/PREFIX. No other installation may use the same prefix.
  url: ""
  # The server's URL, if it is not Amazon's.
  endpoint: ""
  region: ""
  # The access key's id. Its secret is below, or in a Secret in the release's namespace. With no key,
  # brokers use the AWS role of their service account.
  keyId: ""
  secret: ""
  existingSecret:
    name: ""
    key: bucket-secret

# The index behind `pip install` in a sandbox. Empty means the public one. The URL may hold a
# password, so the chart keeps it in a Secret.
packageIndexUrl: ""
packageIndex:
  # In place of packageIndexUrl: a Secret in the release's namespace that holds the URL.
  existingSecret:
    name: ""
    key: package-index-url

evaluation:
  # Users get only an image, a model and a harness that `mothership promote` has passed.
  required: false
  # A cron schedule on which the live agent is evaluated, to catch failures caused by new data.
  schedule: ""
  # A bundled agent, whose scenarios are run against the profile of that name.
  agent: shippy
  # The image that runs the evaluation. Empty means `skylight.image`, because Shippy's checks need
  # shapely. The broker's image is enough for an agent whose checks need no maritime library.
  image: ""
  # The model that judges answers. It is called on the same server as the agent's model.
  judgeModel: claude-opus-4-6
  # Extra arguments for `mothership eval run`, such as [--repeats, "3"].
  args: []
  # The issuer's token endpoint, and extra parameters for the token request, such as `audience`.
  tokenUrl: ""
  tokenParameters: {}
  # A Secret with the JSON of MOTHERSHIP_EVAL_CLIENTS.
  existingSecret:
    name: ""
    key: eval-clients
  # Where the results go: any Kubernetes volume source. Without one, only the job's log stays.
  volume: {}

broker:
  # More than one needs PostgreSQL.
  replicas: 1
  # A conversation with no run or upload sleeps after this long: its files are saved, and its
  # sandbox is deleted.
  unattendedSeconds: 300
  # How long saved files are kept after their conversation's last use.
  filesDays: 30
  # How often a broker looks for expired sandboxes and other brokers' unfinished work.
  sweepSeconds: 5
  # How long a broker that is stopping lets gateway calls finish. With SQLite, 10 at most.
  drainSeconds: 120
  # How long transcripts are kept. If unset, they stay until their owners delete them.
  transcriptDays: null
  resources:
    # A node that runs out of memory spares processes that are within their request.
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 1Gi}
  # For an AWS role that may use the bucket, such as eks.amazonaws.com/role-arn.
  serviceAccountAnnotations: {}
  # `maxUnavailable` or `minAvailable`. Set it to null for none.
  disruptionBudget:
    maxUnavailable: 1
  # A pod's nodeSelector, tolerations, affinity, topologySpreadConstraints and priorityClassName.
  scheduling: {}
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

operator:
  # How long a new pod waits for its NetworkPolicy to take effect before it fails.
  isolationSeconds: 30
  # How often the operator compares its cache with the Kubernetes API, to notice a stale watch.
  auditSeconds: 30
  # The most warm sandboxes for one profile, whatever it asks for. They count against the quota.
  poolCeiling: 50
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 512Mi}
  disruptionBudget: {}
  scheduling: {}
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# The pods of scheduled loads, evaluations, the CRD job and `helm test`. The last two ignore the
# `extra` values.
jobs:
  # For the CRD job, `helm test`, and the init container that adds a private CA.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  scheduling: {}
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

sandboxes:
  # The chart creates and owns this namespace. Empty means NAMESPACE-RELEASE-sandboxes, or
  # RELEASE-sandboxes where the two names are the same.
  namespace: ""
  # The namespace's ResourceQuota. A sandbox's memory limit is its profile's memory plus its disk.
  # Add requests.memory to cap what is reserved too, which is 256Mi for each of Shippy's.
  quota:
    pods: 100
    requests.cpu: 20
    limits.memory: 150Gi
  scheduling: {}
  podLabels: {}
  podAnnotations: {}
  # A disruption budget that makes a node's drain wait until its claimed sandboxes have ended.
  blockDrains: false
  # A uid and gid, for an image that does not end with a numeric USER other than root.
  runAsUser: null

# The maritime API that Shippy queries is a subchart. charts/skylight/values.yaml has its values.
skylight: {}

# AgentProfiles by name; `kubectl explain agentprofile.spec` describes each field.
# Set one to null to leave it out.
profiles:
  shippy:
    # Written by `make generate`, from agents/shippy/profile.yaml. Do not edit it here.
    description: Helps maritime analysts with vessels, events, tracks and boundaries.
    descriptionEs: Ayuda a los analistas marítimos con buques, eventos, trayectorias y límites.
    panel: map
    examples:
      - en: Show fishing activity in Panama's EEZ last month
        es: Muestra la actividad pesquera en la ZEE de Panamá el mes pasado
        command: skylight events search --region "Panama EEZ" --type fishing --period "last month"
      - en: Were there any rendezvous near the Galápagos in the last 30 days?
        es: ¿Hubo encuentros entre buques cerca de Galápagos en los últimos 30 días?
        command: skylight events search --region Galapagos --type rendezvous --period "last 30 days"
      - en: Which flags were in Panama's EEZ last week?
        es: ¿Qué banderas estuvieron en la ZEE de Panamá la semana pasada?
        command: skylight vessels aggregate --region "Panama EEZ" --period "last week" --by flag
      - en: Alert me when a vessel enters a marine reserve
        es: Avísame cuando un buque entre en una reserva marina
        command: skylight alerts add "Cove entries" --type area_visit --region "Demo Cove Reserve"
      - en: Which boundaries do you have?
        es: ¿Qué límites marítimos tienes?
        command: skylight regions search
    image: mothership-shippy:0.1.0
    model: claude-opus-4-6
    thinking: true
    routing:
      # Off until an evaluation with real models supports it.
      enabled: false
      smallModel: claude-haiku-5-5
      subjects: [
        vessel*, ship, ships, boat*, trawler*, longliner*, seiner*, tanker*, cargo vessel, reefer*,
        pair*, mmsi*, imo, mrgid, call sign, callsign, flag*, length, tonnage, gear, identity history,
        ais, event*, activity, apparent*, fishing, fished, rendezvous, encounter*, meeting*, met,
        loiter*, gap, gaps, dark, visit*, entry, entries, entered, exit*, left, aoi, detection*,
        viirs, sar, radar, optical, satellite, sentinel, night lights, track, tracks, route,
        position*, location, located, coordinates, speed, knots, heading, course, distance, travel*,
        nm, miles, eez*, exclusive economic, zone*, area*, region*, boundar*, polygon*, outline,
        waters, mpa*, marine, protected, reserve*, national park, parks, sanctuary, island*, atoll,
        watch list*, watchlist*, coverage, cutoff, buque*, barco*, embarcacion*, nave, naves,
        pesquer*, palangrer*, arrastrer*, cerquer*, atuner*, indicativo, bandera*, pabellon*, eslora,
        tonelaje, historial de identidad, evento*, actividad, aparente*, pesca, pescando, encuentro*,
        merodeo*, apagon*, oscur*, visita*, entro, entraron, entrada*, salio, salida*, deteccion*,
        optica*, satelital*, luces nocturnas, trayect*, recorri*, ruta, derrota, posicion*, ubicacion,
        coordenadas, velocidad, nudos, rumbo, senal, distancia, navego, millas, zee,
        economica exclusiva, zona*, limite*, poligono*, superficie, aguas, amp, marina, marino,
        protegida*, reserva*, parque*, nacional, santuario, isla*, lista de vigilancia, cobertura,
        listas, contorno, cortes, marinas, transmit*, nautica*, landsat, sensor, skylight, tanque,
        frigorifico*, argentin*, chile*, colombia*, costa rica*, ecuador, ecuatorian*, espana,
        espanol*, mexic*, panam*, peru*, uruguay*, venez*,
      ]
      investigations: [
        spoof*, hotspot*, behavio*, false positive*, transship*, iuu, next port, disputed, suplanta*,
        falsa, falso, comportamiento*, transbordo*, trasbordo*, indnr, disputa*,
      ]
      guardrails: [
        navy, navies, naval*, milita*, warship*, frigate*, destroyer*, corvette*, submarine*,
        aircraft carrier*, carrier group*, coast guard*, coastguard*, militia*, uss, usns, hms, hmas,
        hmcs, pla, nato, army, forces, intercept*, board, boarding, seize*, arrest*, detain*, deploy*,
        patrol*, cutter*, target*, poach*, smuggl*, traffick*, drug*, slave*, forced labo*, pira*,
        carrying, crew*, captain*, skipper*, owner*, ministry*, simplif*, rough*, approximat*, box,
        circle, armada*, guerra, fragata*, corbeta*, destructor*, submarino*, portaaviones,
        guardacosta*, otan, ejercito, fuerzas, abord*, incaut*, deten*, apres*, despleg*, desplieg*,
        patrull*, furtiv*, contraband*, narco*, droga*, trata, tripula*, capitan*, armador*, dueno*,
        ministerio*, aproximad*, rectangulo, cuadro, circulo,
        uscg*, ccg, jds, ara, arc, arm, bae, bap,
      ]
    # End of the generated lines.
    directCommands: false
