# A smaller agent that may read one service as the signed-in user.
# Apply it in the sandbox namespace. `kubectl explain agentprofile.spec` describes every field.
apiVersion: mothership.dev/v1alpha1
kind: AgentProfile
metadata:
  name: example
spec:
  description: Looks things up in the vessel registry.
  image: mothership-shippy:0.1.0
  upstreams:
    - name: registry
      url: http://vessel-registry.default.svc:8000
      methods: [GET]
      paths: [/vessels]
  resources:
    cpu: 1
    memory: 512Mi
    memoryRequest: 160Mi
    disk: 128Mi
  timeouts:
    idleSeconds: 600
