# Written by `make generate`, from mothership/resources.py. Do not edit it here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sessionsandboxes.mothership.dev
  annotations:
    mothership.dev/revision: '3'
spec:
  group: mothership.dev
  scope: Namespaced
  names:
    kind: SessionSandbox
    plural: sessionsandboxes
    singular: sessionsandbox
    shortNames:
    - sbx
    categories:
    - mothership
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Agent
      type: string
      jsonPath: .spec.agent
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: User
      type: string
      jsonPath: .spec.user
      priority: 1
    - name: Conversation
      type: string
      jsonPath: .spec.conversation
      priority: 1
    - name: Address
      type: string
      jsonPath: .status.address
      priority: 1
    - name: Expires
      type: string
      jsonPath: .spec.expiresAt
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: 'One conversation''s temporary machine: a Pod, with a Secret and a NetworkPolicy.'
        required:
        - spec
        properties:
          spec:
            description: 'One conversation''s temporary machine: a Pod, with a Secret and a NetworkPolicy.'
            properties:
              agent:
                description: The name of an AgentProfile in this namespace.
                maxLength: 63
                pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                type: string
              user:
                maxLength: 1024
                minLength: 1
                type: string
                description: The subject of the user's JWT. It can be set once.
              conversation:
                maxLength: 128
                minLength: 1
                type: string
                description: The conversation's id. It can be set once.
              claimedAt:
                format: date-time
                type: string
                description: When it left the warm pool, if it came from there. Its lifetime counts from
                  then.
              expiresAt:
                format: date-time
                type: string
                description: When the operator deletes it. If unset, the profile's idle time after its
                  creation.
            required:
            - agent
            type: object
            x-kubernetes-validations:
            - rule: self.agent == oldSelf.agent
              message: agent cannot be changed
            - rule: '!has(oldSelf.user) || (has(self.user) && self.user == oldSelf.user)'
              message: user cannot be changed or removed once it is set
            - rule: '!has(oldSelf.conversation) || (has(self.conversation) && self.conversation == oldSelf.conversation)'
              message: conversation cannot be changed or removed once it is set
          status:
            description: What the operator has seen.
            properties:
              phase:
                default: Pending
                description: Pending, then Ready or Failed. Failed is final.
                enum:
                - Pending
                - Ready
                - Failed
                type: string
                x-kubernetes-validations:
                - rule: oldSelf != 'Failed' || self == 'Failed'
                  message: Failed is final
              conditions:
                default: []
                description: The details. The Ready condition says why a sandbox is pending or has failed.
                items:
                  description: One aspect of the sandbox's state.
                  properties:
                    type:
                      description: The aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, and what to do about it.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              address:
                type: string
                description: The pod's IP address, once its container runs.
              imageId:
                type: string
                description: What the node found under the image's name. A tag can move, and this cannot.
              profile:
                description: A copy of the profile, taken once.
                properties:
                  description:
                    default: ''
                    description: What the agent is for, as shown to users.
                    maxLength: 500
                    type: string
                  panel:
                    type: string
                    description: What the web page shows beside the chat.
                    enum:
                    - map
                  examples:
                    default: []
                    description: What the web page offers to ask.
                    items:
                      description: Something to ask, offered in an empty conversation.
                      properties:
                        en:
                          description: The question in English.
                          maxLength: 300
                          minLength: 1
                          type: string
                        es:
                          maxLength: 300
                          type: string
                          description: The question in Spanish.
                        command:
                          maxLength: 1000
                          type: string
                          description: A command that answers it, offered where no model is set.
                      required:
                      - en
                      type: object
                    maxItems: 8
                    type: array
                  image:
                    description: The image built from Dockerfile.agent. Embedded mode uses the agent's
                      folder instead.
                    pattern: ^\S+$
                    type: string
                  harness:
                    default: native
                    description: The loop that drives the model. The image must hold any but the native
                      one.
                    enum:
                    - native
                    - openclaw
                    - acp
                    type: string
                  acp:
                    description: The program that the harness acp runs.
                    properties:
                      command:
                        description: The program and its arguments.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      environment:
                        default: []
                        description: What it gets beyond a command's environment.
                        items:
                          description: An environment variable.
                          properties:
                            name:
                              description: Its name.
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                            value:
                              description: Its value.
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                    required:
                    - command
                    type: object
                  model:
                    default: claude-opus-4-6
                    description: The model's id. The gateway refuses any other, but for routing's small
                      model.
                    maxLength: 200
                    minLength: 1
                    type: string
                  routing:
                    description: Sends simple look-ups to a small model.
                    properties:
                      enabled:
                        default: false
                        description: Whether to route. Only the native harness does.
                        type: boolean
                      smallModel:
                        default: claude-haiku-5-5
                        description: The model for simple look-ups.
                        maxLength: 200
                        minLength: 1
                        type: string
                      subjects:
                        default: []
                        description: What can be looked up. A message that names none of these goes to
                          the large model.
                        items:
                          maxLength: 60
                          minLength: 1
                          type: string
                        maxItems: 300
                        type: array
                      investigations:
                        default: []
                        description: What marks a question in this field as one that needs judgement.
                        items:
                          maxLength: 60
                          minLength: 1
                          type: string
                        maxItems: 300
                        type: array
                      guardrails:
                        default: []
                        description: What marks a message as near to something that the agent must not
                          do.
                        items:
                          maxLength: 60
                          minLength: 1
                          type: string
                        maxItems: 300
                        type: array
                    type: object
                    default: {}
                  prices:
                    default: []
                    description: What models cost, in place of the built-in list prices. A model in neither
                      has no cost.
                    items:
                      description: What a model costs, in US dollars for a million tokens.
                      properties:
                        model:
                          description: The model's id.
                          maxLength: 200
                          minLength: 1
                          type: string
                        input:
                          description: For input that is not cached.
                          maximum: 100000
                          minimum: 0
                          type: number
                        output:
                          description: For output, thinking included.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheRead:
                          description: For input that is read from the cache.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheWrite:
                          description: For input that is cached for five minutes.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheWriteHour:
                          maximum: 100000
                          minimum: 0
                          type: number
                          description: For input that is cached for an hour.
                        promptOver:
                          default: 0
                          description: Makes it the model's price for a prompt of more tokens than this.
                          minimum: 0
                          type: integer
                      required:
                      - model
                      - input
                      - output
                      - cacheRead
                      - cacheWrite
                      type: object
                    type: array
                  thinking:
                    default: false
                    description: Whether to ask the model for adaptive thinking.
                    type: boolean
                  directCommands:
                    default: false
                    description: Whether a message that starts with ! runs as a shell command, with no
                      model.
                    type: boolean
                  packageIndex:
                    default: true
                    description: Whether pip can install from the installation's package index.
                    type: boolean
                  upstreams:
                    default: []
                    description: The services that the agent may call.
                    items:
                      description: A service that the agent may call through the gateway, as the signed-in
                        user.
                      properties:
                        name:
                          description: A sandbox reaches it at $MOTHERSHIP_GATEWAY_URL/upstreams/NAME.
                          maxLength: 63
                          pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                          type: string
                        url:
                          description: Its base address. It is sent the user's JWT, so it must be trusted
                            with that.
                          pattern: ^https?://[^/?#@\s]+(/[^?#\s]*)?$
                          type: string
                        methods:
                          default:
                          - GET
                          description: The HTTP methods that are let through.
                          items:
                            enum:
                            - GET
                            - HEAD
                            - POST
                            - PUT
                            - PATCH
                            - DELETE
                            type: string
                          type: array
                        paths:
                          description: The paths that a sandbox may call, each with all that lies below
                            it.
                          items:
                            pattern: ^/
                            type: string
                          minItems: 1
                          type: array
                        browserPaths:
                          default: []
                          description: Those that the user's own client may call, at /v1/agents/AGENT/upstreams/NAME.
                          items:
                            pattern: ^/
                            type: string
                          type: array
                      required:
                      - name
                      - url
                      - paths
                      type: object
                    type: array
                  resources:
                    description: What one sandbox may use.
                    properties:
                      cpu:
                        default: '1'
                        description: The limit on CPU, such as 2, 500m or "0.5".
                        minimum: 1
                        pattern: ^([1-9][0-9]*m?|[0-9]+\.[0-9]{1,3})$
                        x-kubernetes-int-or-string: true
                      cpuRequest:
                        default: 100m
                        description: The CPU that is reserved. A sandbox mostly waits for the model, so
                          this can be small.
                        minimum: 1
                        pattern: ^([1-9][0-9]*m?|[0-9]+\.[0-9]{1,3})$
                        x-kubernetes-int-or-string: true
                      memory:
                        default: 1Gi
                        description: The limit on memory, in Mi or Gi.
                        pattern: ^[1-9][0-9]{0,6}(Mi|Gi)$
                        type: string
                      disk:
                        default: 512Mi
                        description: The limit on files, in Mi or Gi. Files are held in memory, on top
                          of the memory limit.
                        pattern: ^[1-9][0-9]{0,6}(Mi|Gi)$
                        type: string
                    type: object
                    default: {}
                  warmPool:
                    description: Sandboxes that are started ahead.
                    properties:
                      size:
                        default: 2
                        description: How many wait, up to the operator's ceiling. `kubectl scale` sets
                          this.
                        maximum: 10000
                        minimum: 0
                        type: integer
                      maxAgeSeconds:
                        default: 3600
                        description: One that has waited this long is replaced.
                        maximum: 86400
                        minimum: 10
                        type: integer
                    type: object
                    default: {}
                  timeouts:
                    description: Limits on time.
                    properties:
                      startSeconds:
                        default: 120
                        description: A sandbox that is not ready after this long fails.
                        maximum: 3600
                        minimum: 1
                        type: integer
                      idleSeconds:
                        default: 1800
                        description: A sandbox expires this long after its last run or upload.
                        maximum: 604800
                        minimum: 1
                        type: integer
                      lifetimeSeconds:
                        default: 28800
                        description: A sandbox expires after this long, however busy it is.
                        maximum: 604800
                        minimum: 1
                        type: integer
                      runSeconds:
                        default: 900
                        description: A run is stopped after this long.
                        maximum: 86400
                        minimum: 1
                        type: integer
                      commandSeconds:
                        default: 120
                        description: A shell command is stopped after this long.
                        maximum: 86400
                        minimum: 1
                        type: integer
                    type: object
                    default: {}
                  budgets:
                    description: Limits on the work of one run.
                    properties:
                      steps:
                        default: 40
                        description: The most model calls that the harness makes in one run.
                        maximum: 1000
                        minimum: 1
                        type: integer
                      responseTokens:
                        default: 16000
                        description: The most tokens in one model response. The gateway refuses a request
                          for more.
                        maximum: 128000
                        minimum: 16
                        type: integer
                      contextTokens:
                        default: 200000
                        description: The model's context window. The harness keeps each request and its
                          response within it.
                        maximum: 2000000
                        minimum: 2000
                        type: integer
                      outputBytes:
                        default: 30000
                        description: The most output that is kept of one tool call. The middle of a longer
                          one is left out.
                        maximum: 60000
                        minimum: 256
                        type: integer
                    type: object
                    default: {}
                  runtimeClassName:
                    type: string
                    description: A RuntimeClass for the pod, such as gVisor's.
                  evaluation:
                    description: 'What last passed the gate. Where evaluation is required, users get that
                      in place of any

                      other image, model, harness or routing, and without it they get nothing.'
                    properties:
                      image:
                        description: The image that was evaluated.
                        pattern: ^\S+$
                        type: string
                      model:
                        description: The model that was evaluated.
                        maxLength: 200
                        minLength: 1
                        type: string
                      harness:
                        description: The harness that was evaluated.
                        enum:
                        - native
                        - openclaw
                        - acp
                        type: string
                      acp:
                        description: The ACP agent that was evaluated.
                        properties:
                          command:
                            description: The program and its arguments.
                            items:
                              type: string
                            minItems: 1
                            type: array
                          environment:
                            default: []
                            description: What it gets beyond a command's environment.
                            items:
                              description: An environment variable.
                              properties:
                                name:
                                  description: Its name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                  type: string
                                value:
                                  description: Its value.
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                        required:
                        - command
                        type: object
                      routing:
                        description: The routing that was evaluated.
                        properties:
                          enabled:
                            default: false
                            description: Whether to route. Only the native harness does.
                            type: boolean
                          smallModel:
                            default: claude-haiku-5-5
                            description: The model for simple look-ups.
                            maxLength: 200
                            minLength: 1
                            type: string
                          subjects:
                            default: []
                            description: What can be looked up. A message that names none of these goes
                              to the large model.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                          investigations:
                            default: []
                            description: What marks a question in this field as one that needs judgement.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                          guardrails:
                            default: []
                            description: What marks a message as near to something that the agent must
                              not do.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                        type: object
                        default: {}
                      at:
                        description: When.
                        format: date-time
                        type: string
                    required:
                    - image
                    - model
                    - harness
                    - at
                    type: object
                  evaluators:
                    items:
                      type: string
                    type: array
                    description: Makes it a candidate, which only the users with these subjects can see
                      and use.
                  requiredClaim:
                    description: Limits the agent to users whose JWT has this claim.
                    properties:
                      name:
                        description: The claim, such as groups. Dots lead into a nested one, as in realm_access.roles.
                        maxLength: 300
                        minLength: 1
                        type: string
                      values:
                        description: The claim must be one of these texts, or a list that holds one.
                        items:
                          type: string
                        minItems: 1
                        type: array
                    required:
                    - name
                    - values
                    type: object
                required:
                - image
                type: object
            type: object
            default: {}
        x-kubernetes-validations:
        - rule: self.metadata.name.matches('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$')
          message: the name must be at most 63 lowercase letters, digits and inner hyphens
