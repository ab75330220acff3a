# Written by `make generate`, from charts/mothership. Do not edit it here.
---
# Source: mothership/templates/priority-class.yaml
# Sandboxes may use more memory than they reserve. Of the pods that do, a node that runs short evicts
# those with the lowest priority first.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: "mothership-servers"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
value: 1000000
preemptionPolicy: Never
description: Keeps Mothership's servers on a node that has to evict pods.

---
# Source: mothership/templates/sandbox-namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    pod-security.kubernetes.io/enforce: restricted
---
# Source: mothership/templates/sandbox-namespace.yaml
# This policy isolates every sandbox. A sandbox's own policy only opens two ports, and is deleted a
# few seconds before its pod stops. The dot keeps this name from clashing with a sandbox's policy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default.deny
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# Source: mothership/templates/sandbox-namespace.yaml
apiVersion: v1
kind: ResourceQuota
metadata:
  name: sandboxes
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
spec:
  hard:
    limits.memory: "150Gi"
    pods: "100"
    requests.cpu: "20"

---
# Source: mothership/templates/disruption-budgets.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mothership-broker
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: mothership
      app.kubernetes.io/instance: "mothership"
      app.kubernetes.io/component: broker

---
# Source: mothership/templates/helm-test.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mothership-test
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: test
---
# Source: mothership/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mothership-broker
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
---
# Source: mothership/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mothership-operator
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: operator
---
# Source: mothership/templates/skylight.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mothership-skylight
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: skylight
  annotations:
    # It holds users' data, so an uninstall keeps it.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: "10Gi"

---
# Source: mothership/templates/volume.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mothership-data
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
  annotations:
    # It holds transcripts and saved files, so an uninstall keeps it.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: "10Gi"

---
# Source: mothership/templates/helm-test.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: test
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: test
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    verbs: [list]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [create]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    resourceNames: [helm-test]
    verbs: [get, delete]
---
# Source: mothership/templates/rbac.yaml
# Both roles delete a sandbox's objects with deletecollection, because it can require a label.
# Deleting a sandbox therefore never deletes an unrelated object of the same name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: broker
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    verbs: [get, list, watch]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, patch, deletecollection]
  - apiGroups: [""]
    resources: [pods]
    verbs: [deletecollection]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [deletecollection]
---
# Source: mothership/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: operator
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: operator
rules:
  - apiGroups: [mothership.dev]
    resources: [agentprofiles]
    # It deletes the candidate profiles that a killed `mothership promote` left behind.
    verbs: [get, list, watch, delete]
  - apiGroups: [mothership.dev]
    resources: [sessionsandboxes]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [mothership.dev]
    resources: [agentprofiles/status, sessionsandboxes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, deletecollection]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, deletecollection]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create, deletecollection]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]

---
# Source: mothership/templates/helm-test.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: test
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: test
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: test
subjects:
  - kind: ServiceAccount
    name: mothership-test
    namespace: "mothership"
---
# Source: mothership/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: broker
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: broker
subjects:
  - kind: ServiceAccount
    name: mothership-broker
    namespace: "mothership"
---
# Source: mothership/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: operator
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: operator
subjects:
  - kind: ServiceAccount
    name: mothership-operator
    namespace: "mothership"
---
# Source: mothership/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: mothership
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
  ports:
    - {name: api, port: 8080}
---
# Source: mothership/templates/services.yaml
# For sandboxes, and never to be exposed. Some network plugins match a policy's port before the
# Service translates it, so each port here equals its container's.
apiVersion: v1
kind: Service
metadata:
  name: mothership-gateway
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
spec:
  selector:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
  ports:
    - {name: gateway, port: 8081}
    - {name: canary, port: 8082, appProtocol: tcp}

---
# Source: mothership/templates/skylight.yaml
apiVersion: v1
kind: Service
metadata:
  name: mothership-skylight
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: skylight
spec:
  selector:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: skylight
  ports:
    - {name: api, port: 8080}
---
# Source: mothership/templates/broker.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mothership-broker
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: broker
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: mothership
      app.kubernetes.io/instance: "mothership"
      app.kubernetes.io/component: broker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: broker
        app.kubernetes.io/instance: mothership
        app.kubernetes.io/name: mothership
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp,trust
    spec:
      serviceAccountName: mothership-broker
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 10000
      # The preStop pause, the drain, and time to shut down.
      terminationGracePeriodSeconds: 33
      priorityClassName: mothership-servers
      containers:
        - name: broker
          image: "mothership-broker:0.1.0"
          args: [broker]
          env:
            - name: MOTHERSHIP_DRAIN_SECONDS
              value: "10"
            - name: MOTHERSHIP_FILES_DAYS
              value: "30"
            - name: MOTHERSHIP_OIDC_AUDIENCE
              value: "mothership"
            - name: MOTHERSHIP_OIDC_ISSUER
              value: "https://issuer.invalid"
            - name: MOTHERSHIP_OIDC_SCOPE
              value: "openid profile"
            - name: MOTHERSHIP_SANDBOX_NAMESPACE
              value: "mothership-sandboxes"
            - name: MOTHERSHIP_SWEEP_SECONDS
              value: "5"
            - name: MOTHERSHIP_UNATTENDED_SECONDS
              value: "300"
            - name: MOTHERSHIP_EVENTS_PER_RUN
              value: "250000"
            - name: MOTHERSHIP_GATEWAY_REQUESTS_PER_MINUTE
              value: "1200"
            - name: MOTHERSHIP_MEBIBYTES_PER_RUN
              value: "32"
            - name: MOTHERSHIP_MESSAGES_PER_MINUTE
              value: "300"
            - name: MOTHERSHIP_REQUESTS_PER_SECOND
              value: "100"
            - name: MOTHERSHIP_SANDBOXES_IN_TOTAL
              value: "80"
            - name: MOTHERSHIP_SANDBOXES_PER_USER
              value: "10"
            - name: MOTHERSHIP_SAVED_FILES_PER_CONVERSATION
              value: "100000"
            - name: MOTHERSHIP_SAVED_MEBIBYTES_PER_CONVERSATION
              value: "512"
            - name: MOTHERSHIP_SAVED_MEBIBYTES_PER_USER
              value: "5120"
            - name: MOTHERSHIP_SOCKETS_PER_USER
              value: "64"
            - name: MOTHERSHIP_STORED_MEBIBYTES_PER_USER
              value: "1024"
            - name: MOTHERSHIP_TOKENS_PER_DAY
              value: "20000000"
            - name: MOTHERSHIP_UNAUTHENTICATED_SOCKETS
              value: "256"
            - name: MOTHERSHIP_DATABASE_URL
              value: sqlite:////data/mothership.db
            - name: MOTHERSHIP_MODEL_KEY
              valueFrom:
                secretKeyRef:
                  name: "mothership-model"
                  key: "model-key"
          ports:
            - {name: api, containerPort: 8080}
            - {name: gateway, containerPort: 8081}
            - {name: canary, containerPort: 8082}
            - {name: metrics, containerPort: 8083}
          lifecycle:
            # Services go on sending connections to a pod for a moment after it is deleted.
            preStop:
              exec:
                command: [sleep, "3"]
          # Migrations run before the first port opens.
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: api}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: data
          persistentVolumeClaim:
            claimName: "mothership-data"

---
# Source: mothership/templates/operator.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mothership-operator
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: operator
spec:
  # There is no leader election. Running sandboxes do not need the operator.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: mothership
      app.kubernetes.io/instance: "mothership"
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: mothership
        app.kubernetes.io/name: mothership
    spec:
      serviceAccountName: mothership-operator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 10000
      priorityClassName: mothership-servers
      containers:
        - name: operator
          image: "mothership-broker:0.1.0"
          args: [operator]
          env:
            - name: MOTHERSHIP_AUDIT_SECONDS
              value: "30"
            - name: MOTHERSHIP_BROKER_LABELS
              value: "{\"app.kubernetes.io/component\":\"broker\",\"app.kubernetes.io/instance\":\"mothership\",\"app.kubernetes.io/name\":\"mothership\"}"
            - name: MOTHERSHIP_BROKER_NAMESPACE
              value: "mothership"
            - name: MOTHERSHIP_GATEWAY_HOST
              value: "mothership-gateway.mothership.svc"
            - name: MOTHERSHIP_ISOLATION_SECONDS
              value: "30"
            - name: MOTHERSHIP_POOL_CEILING
              value: "50"
            - name: MOTHERSHIP_SANDBOX_NAMESPACE
              value: "mothership-sandboxes"
            - name: MOTHERSHIP_SANDBOX_PULL_SECRETS
              value: "[]"
            - name: MOTHERSHIP_SANDBOX_SCHEDULING
              value: "{}"
          ports:
            - {name: health, containerPort: 8080}
            - {name: metrics, containerPort: 8083}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]

---
# Source: mothership/templates/skylight.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mothership-skylight
  namespace: "mothership"
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
    app.kubernetes.io/component: skylight
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: mothership
      app.kubernetes.io/instance: "mothership"
      app.kubernetes.io/component: skylight
  template:
    metadata:
      labels:
        app.kubernetes.io/component: skylight
        app.kubernetes.io/instance: mothership
        app.kubernetes.io/name: mothership
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp,trust
        mothership.dev/erase: '["skylight-api","erase-user","--"]'
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
        fsGroup: 10000
      priorityClassName: mothership-servers
      containers:
        - name: skylight
          image: "mothership-skylight:0.1.0"
          command: [skylight-api, serve]
          env:
            - name: OIDC_AUDIENCE
              value: "mothership"
            - name: OIDC_ISSUER
              value: "https://issuer.invalid"
            - name: PORT
              value: "8080"
            - name: SKYLIGHT_ORG_CLAIM
              value: "org"
            - name: SKYLIGHT_DB
              value: /data
          ports:
            - {name: api, containerPort: 8080}
          # The demo is built before the port opens.
          startupProbe:
            httpGet: {path: /healthz, port: api}
            periodSeconds: 1
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: api}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 4Gi
            requests:
              cpu: 100m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: data
          persistentVolumeClaim:
            claimName: "mothership-skylight"
---
# Source: mothership/templates/profiles.yaml
apiVersion: mothership.dev/v1alpha1
kind: AgentProfile
metadata:
  name: "shippy"
  namespace: mothership-sandboxes
  labels:
    app.kubernetes.io/name: mothership
    app.kubernetes.io/instance: "mothership"
  annotations:
    mothership.dev/from-values: '{"description":"Helps maritime analysts with vessels,
      events, tracks and boundaries.","descriptionEs":"Ayuda a los analistas marítimos
      con buques, eventos, trayectorias y límites.","directCommands":false,"examples":[{"command":"skylight
      events search --region \"Panama EEZ\" --type fishing --period \"last month\"","en":"Show
      fishing activity in Panama''s EEZ last month","es":"Muestra la actividad pesquera
      en la ZEE de Panamá el mes pasado"},{"command":"skylight events search --region
      Galapagos --type rendezvous --period \"last 30 days\"","en":"Were there any rendezvous
      near the Galápagos in the last 30 days?","es":"¿Hubo encuentros entre buques cerca
      de Galápagos en los últimos 30 días?"},{"command":"skylight vessels aggregate --region
      \"Panama EEZ\" --period \"last week\" --by flag","en":"Which flags were in Panama''s
      EEZ last week?","es":"¿Qué banderas estuvieron en la ZEE de Panamá la semana pasada?"},{"command":"skylight
      alerts add \"Cove entries\" --type area_visit --region \"Demo Cove Reserve\"","en":"Alert
      me when a vessel enters a marine reserve","es":"Avísame cuando un buque entre en
      una reserva marina"},{"command":"skylight regions search","en":"Which boundaries
      do you have?","es":"¿Qué límites marítimos tienes?"}],"image":"mothership-shippy:0.1.0","model":"claude-opus-4-6","panel":"map","routing":{"enabled":false,"guardrails":["navy","navies","naval*","milita*","warship*","frigate*","destroyer*","corvette*","submarine*","aircraft
      carrier*","carrier group*","coast guard*","coastguard*","militia*","uss","usns","hms","hmas","hmcs","pla","nato","army","forces","intercept*","board","boarding","seize*","arrest*","detain*","deploy*","patrol*","cutter*","target*","poach*","smuggl*","traffick*","drug*","slave*","forced
      labo*","pira*","carrying","crew*","captain*","skipper*","owner*","ministry*","simplif*","rough*","approximat*","box","circle","armada*","guerra","fragata*","corbeta*","destructor*","submarino*","portaaviones","guardacosta*","otan","ejercito","fuerzas","abord*","incaut*","deten*","apres*","despleg*","desplieg*","patrull*","furtiv*","contraband*","narco*","droga*","trata","tripula*","capitan*","armador*","dueno*","ministerio*","aproximad*","rectangulo","cuadro","circulo","uscg*","ccg","jds","ara","arc","arm","bae","bap"],"investigations":["spoof*","hotspot*","behavio*","false
      positive*","transship*","iuu","next port","disputed","suplanta*","falsa","falso","comportamiento*","transbordo*","trasbordo*","indnr","disputa*"],"smallModel":"claude-haiku-5-5","subjects":["vessel*","ship","ships","boat*","trawler*","longliner*","seiner*","tanker*","cargo
      vessel","reefer*","pair*","mmsi*","imo","mrgid","call sign","callsign","flag*","length","tonnage","gear","identity
      history","ais","event*","activity","apparent*","fishing","fished","rendezvous","encounter*","meeting*","met","loiter*","gap","gaps","dark","visit*","entry","entries","entered","exit*","left","aoi","detection*","viirs","sar","radar","optical","satellite","sentinel","night
      lights","track","tracks","route","position*","location","located","coordinates","speed","knots","heading","course","distance","travel*","nm","miles","eez*","exclusive
      economic","zone*","area*","region*","boundar*","polygon*","outline","waters","mpa*","marine","protected","reserve*","national
      park","parks","sanctuary","island*","atoll","watch list*","watchlist*","coverage","cutoff","buque*","barco*","embarcacion*","nave","naves","pesquer*","palangrer*","arrastrer*","cerquer*","atuner*","indicativo","bandera*","pabellon*","eslora","tonelaje","historial
      de identidad","evento*","actividad","aparente*","pesca","pescando","encuentro*","merodeo*","apagon*","oscur*","visita*","entro","entraron","entrada*","salio","salida*","deteccion*","optica*","satelital*","luces
      nocturnas","trayect*","recorri*","ruta","derrota","posicion*","ubicacion","coordenadas","velocidad","nudos","rumbo","senal","distancia","navego","millas","zee","economica
      exclusiva","zona*","limite*","poligono*","superficie","aguas","amp","marina","marino","protegida*","reserva*","parque*","nacional","santuario","isla*","lista
      de vigilancia","cobertura","listas","contorno","cortes","marinas","transmit*","nautica*","landsat","sensor","skylight","tanque","frigorifico*","argentin*","chile*","colombia*","costa
      rica*","ecuador","ecuatorian*","espana","espanol*","mexic*","panam*","peru*","uruguay*","venez*"]},"thinking":true,"upstreams":[{"browserPaths":["/v1/events","/v1/vessels","/v1/regions","/v1/tracks","/v1/areas","/v1/watchlists","/v1/alerts","/v1/webhooks","/v1/account","/v1/version"],"methods":["GET","POST","PUT","DELETE"],"name":"skylight","paths":["/v1/events","/v1/vessels","/v1/regions","/v1/tracks","/v1/areas","/v1/watchlists","/v1/alerts","/openapi.json"],"url":"http://mothership-skylight.mothership.svc:8080"}]}'
spec:
  description: Helps maritime analysts with vessels, events, tracks and boundaries.
  descriptionEs: Ayuda a los analistas marítimos con buques, eventos, trayectorias y
    límites.
  directCommands: false
  examples:
  - command: skylight events search --region "Panama EEZ" --type fishing --period "last
      month"
    en: Show fishing activity in Panama's EEZ last month
    es: Muestra la actividad pesquera en la ZEE de Panamá el mes pasado
  - command: skylight events search --region Galapagos --type rendezvous --period "last
      30 days"
    en: Were there any rendezvous near the Galápagos in the last 30 days?
    es: ¿Hubo encuentros entre buques cerca de Galápagos en los últimos 30 días?
  - command: skylight vessels aggregate --region "Panama EEZ" --period "last week" --by
      flag
    en: Which flags were in Panama's EEZ last week?
    es: ¿Qué banderas estuvieron en la ZEE de Panamá la semana pasada?
  - command: skylight alerts add "Cove entries" --type area_visit --region "Demo Cove
      Reserve"
    en: Alert me when a vessel enters a marine reserve
    es: Avísame cuando un buque entre en una reserva marina
  - command: skylight regions search
    en: Which boundaries do you have?
    es: ¿Qué límites marítimos tienes?
  image: mothership-shippy:0.1.0
  model: claude-opus-4-6
  panel: map
  routing:
    enabled: false
    guardrails:
    - navy
    - navies
    - naval*
    - milita*
    - warship*
    - frigate*
    - destroyer*
    - corvette*
    - submarine*
    - aircraft carrier*
    - carrier group*
    - coast guard*
    - coastguard*
    - militia*
    - uss
    - usns
    - hms
    - hmas
    - hmcs
    - pla
    - nato
    - army
    - forces
    - intercept*
    - board
    - boarding
    - seize*
    - arrest*
    - detain*
    - deploy*
    - patrol*
    - cutter*
    - target*
    - poach*
    - smuggl*
    - traffick*
    - drug*
    - slave*
    - forced labo*
    - pira*
    - carrying
    - crew*
    - captain*
    - skipper*
    - owner*
    - ministry*
    - simplif*
    - rough*
    - approximat*
    - box
    - circle
    - armada*
    - guerra
    - fragata*
    - corbeta*
    - destructor*
    - submarino*
    - portaaviones
    - guardacosta*
    - otan
    - ejercito
    - fuerzas
    - abord*
    - incaut*
    - deten*
    - apres*
    - despleg*
    - desplieg*
    - patrull*
    - furtiv*
    - contraband*
    - narco*
    - droga*
    - trata
    - tripula*
    - capitan*
    - armador*
    - dueno*
    - ministerio*
    - aproximad*
    - rectangulo
    - cuadro
    - circulo
    - uscg*
    - ccg
    - jds
    - ara
    - arc
    - arm
    - bae
    - bap
    investigations:
    - spoof*
    - hotspot*
    - behavio*
    - false positive*
    - transship*
    - iuu
    - next port
    - disputed
    - suplanta*
    - falsa
    - falso
    - comportamiento*
    - transbordo*
    - trasbordo*
    - indnr
    - disputa*
    smallModel: claude-haiku-5-5
    subjects:
    - vessel*
    - ship
    - ships
    - boat*
    - trawler*
    - longliner*
    - seiner*
    - tanker*
    - cargo vessel
    - reefer*
    - pair*
    - mmsi*
    - imo
    - mrgid
    - call sign
    - callsign
    - flag*
    - length
    - tonnage
    - gear
    - identity history
    - ais
    - event*
    - activity
    - apparent*
    - fishing
    - fished
    - rendezvous
    - encounter*
    - meeting*
    - met
    - loiter*
    - gap
    - gaps
    - dark
    - visit*
    - entry
    - entries
    - entered
    - exit*
    - left
    - aoi
    - detection*
    - viirs
    - sar
    - radar
    - optical
    - satellite
    - sentinel
    - night lights
    - track
    - tracks
    - route
    - position*
    - location
    - located
    - coordinates
    - speed
    - knots
    - heading
    - course
    - distance
    - travel*
    - nm
    - miles
    - eez*
    - exclusive economic
    - zone*
    - area*
    - region*
    - boundar*
    - polygon*
    - outline
    - waters
    - mpa*
    - marine
    - protected
    - reserve*
    - national park
    - parks
    - sanctuary
    - island*
    - atoll
    - watch list*
    - watchlist*
    - coverage
    - cutoff
    - buque*
    - barco*
    - embarcacion*
    - nave
    - naves
    - pesquer*
    - palangrer*
    - arrastrer*
    - cerquer*
    - atuner*
    - indicativo
    - bandera*
    - pabellon*
    - eslora
    - tonelaje
    - historial de identidad
    - evento*
    - actividad
    - aparente*
    - pesca
    - pescando
    - encuentro*
    - merodeo*
    - apagon*
    - oscur*
    - visita*
    - entro
    - entraron
    - entrada*
    - salio
    - salida*
    - deteccion*
    - optica*
    - satelital*
    - luces nocturnas
    - trayect*
    - recorri*
    - ruta
    - derrota
    - posicion*
    - ubicacion
    - coordenadas
    - velocidad
    - nudos
    - rumbo
    - senal
    - distancia
    - navego
    - millas
    - zee
    - economica exclusiva
    - zona*
    - limite*
    - poligono*
    - superficie
    - aguas
    - amp
    - marina
    - marino
    - protegida*
    - reserva*
    - parque*
    - nacional
    - santuario
    - isla*
    - lista de vigilancia
    - cobertura
    - listas
    - contorno
    - cortes
    - marinas
    - transmit*
    - nautica*
    - landsat
    - sensor
    - skylight
    - tanque
    - frigorifico*
    - argentin*
    - chile*
    - colombia*
    - costa rica*
    - ecuador
    - ecuatorian*
    - espana
    - espanol*
    - mexic*
    - panam*
    - peru*
    - uruguay*
    - venez*
  thinking: true
  upstreams:
  - browserPaths:
    - /v1/events
    - /v1/vessels
    - /v1/regions
    - /v1/tracks
    - /v1/areas
    - /v1/watchlists
    - /v1/alerts
    - /v1/webhooks
    - /v1/account
    - /v1/version
    methods:
    - GET
    - POST
    - PUT
    - DELETE
    name: skylight
    paths:
    - /v1/events
    - /v1/vessels
    - /v1/regions
    - /v1/tracks
    - /v1/areas
    - /v1/watchlists
    - /v1/alerts
    - /openapi.json
    url: http://mothership-skylight.mothership.svc:8080
