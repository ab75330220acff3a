# Written by `make generate`, from mothership/resources.py. Do not edit it here.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sessionsandboxes.mothership.dev
  annotations:
    mothership.dev/revision: '5'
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
                description: When the sandbox was taken from the warm pool, if it was. Its lifetime counts
                  from then.
              expiresAt:
                format: date-time
                type: string
                description: When the operator deletes the sandbox. The default is its creation plus idleSeconds.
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
            description: The sandbox's state, as last observed by the operator.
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
                      description: The condition's name, such as Ready.
                      type: string
                    status:
                      description: Whether the condition is met.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The reason for the status, as one CamelCase word.
                      type: string
                    message:
                      description: The reason in full, and what to do about it.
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
                description: The id of the image that the node runs. Unlike a tag, it always means the
                  same image.
              profile:
                description: The profile as it was when the sandbox started. Later edits do not change
                  this copy.
                properties:
                  description:
                    default: ''
                    description: What the agent is for, as shown to users.
                    maxLength: 500
                    type: string
                  descriptionEs:
                    maxLength: 500
                    type: string
                    description: The description in Spanish.
                  panel:
                    maxLength: 63
                    pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                    type: string
                    description: The name of the panel that the web page shows beside the chat.
                  examples:
                    default: []
                    description: Questions that the web page suggests in an empty conversation.
                    items:
                      description: A suggested question, which the web page shows in an empty conversation.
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
                          description: A shell command that answers the question. It is suggested instead
                            if no model is set.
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
                    description: The loop that calls the model and runs tools. Any but native must be
                      in the image.
                    enum:
                    - native
                    - openclaw
                    - acp
                    type: string
                  acp:
                    description: The program to run when harness is acp.
                    properties:
                      command:
                        description: The program and its arguments.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      environment:
                        default: []
                        description: Variables for the program, in addition to those that every shell
                          command gets.
                        items:
                          description: An environment variable.
                          properties:
                            name:
                              description: The variable's name.
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                            value:
                              description: The variable's value.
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
                    description: The model's id. The gateway refuses every other model, except routing's
                      small model.
                    maxLength: 200
                    minLength: 1
                    type: string
                  routing:
                    description: Sends simple look-ups to a small model.
                    properties:
                      enabled:
                        default: false
                        description: Whether routing is on. Only the native harness supports it.
                        type: boolean
                      smallModel:
                        default: claude-haiku-5-5
                        description: The model for simple look-ups.
                        maxLength: 200
                        minLength: 1
                        type: string
                      subjects:
                        default: []
                        description: Words for things that can be looked up. A message with none goes
                          to the main model.
                        items:
                          maxLength: 60
                          minLength: 1
                          type: string
                        maxItems: 300
                        type: array
                      investigations:
                        default: []
                        description: Words that show a question needs judgement. A message with any goes
                          to the main model.
                        items:
                          maxLength: 60
                          minLength: 1
                          type: string
                        maxItems: 300
                        type: array
                      guardrails:
                        default: []
                        description: Words related to what the agent must refuse. A message with any goes
                          to the main model.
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
                    description: Model prices that override the built-in ones. A model in neither has
                      an unknown cost.
                    items:
                      description: What a model costs, in US dollars per million tokens.
                      properties:
                        model:
                          description: The model's id.
                          maxLength: 200
                          minLength: 1
                          type: string
                        input:
                          description: The price of input that is not cached.
                          maximum: 100000
                          minimum: 0
                          type: number
                        output:
                          description: The price of output, including thinking.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheRead:
                          description: The price of input that is read from the cache.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheWrite:
                          description: The price of input that is cached for five minutes.
                          maximum: 100000
                          minimum: 0
                          type: number
                        cacheWriteHour:
                          maximum: 100000
                          minimum: 0
                          type: number
                          description: The price of input that is cached for an hour.
                        promptOver:
                          default: 0
                          description: These prices apply only to prompts with more tokens than this.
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
                          description: The service's name. A sandbox reaches it at $MOTHERSHIP_GATEWAY_URL/upstreams/NAME.
                          maxLength: 63
                          pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                          type: string
                        url:
                          description: The service's base URL. It receives the user's JWT, so list only
                            a service that you trust.
                          pattern: ^https?://[^/?#@\s]+(/[^?#\s]*)?$
                          type: string
                        methods:
                          default:
                          - GET
                          description: The HTTP methods that are allowed.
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
                          description: The paths that a sandbox may call. Each also allows every path
                            under it.
                          items:
                            pattern: ^/
                            type: string
                          minItems: 1
                          type: array
                        browserPaths:
                          default: []
                          description: The paths that the user's own client may call, at /v1/agents/AGENT/upstreams/NAME.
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
                    description: The CPU, memory and disk of one sandbox.
                    properties:
                      cpu:
                        default: '1'
                        description: The CPU limit, such as 2, 500m or "0.5".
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
                        description: The memory limit, in Mi or Gi.
                        pattern: ^[1-9][0-9]{0,6}(Mi|Gi)$
                        type: string
                      memoryRequest:
                        pattern: ^[1-9][0-9]{0,6}(Mi|Gi)$
                        type: string
                        description: 'The memory that is reserved, for processes and files. The default
                          is 256Mi with the native

                          harness, 2Gi with openclaw, and all of memory with acp. A node that runs short
                          evicts the

                          sandboxes that exceed this by the most.'
                      disk:
                        default: 512Mi
                        description: The space for files, in Mi or Gi. Files are held in memory, on top
                          of the memory limit.
                        pattern: ^[1-9][0-9]{0,6}(Mi|Gi)$
                        type: string
                    type: object
                    default: {}
                  warmPool:
                    description: Sandboxes that are started in advance, so that a conversation opens at
                      once.
                    properties:
                      size:
                        default: 2
                        description: How many sandboxes to keep ready, up to the operator's limit. `kubectl
                          scale` sets this.
                        maximum: 10000
                        minimum: 0
                        type: integer
                      maxAgeSeconds:
                        default: 3600
                        description: A warm sandbox that is still unused after this long is replaced.
                        maximum: 86400
                        minimum: 10
                        type: integer
                    type: object
                    default: {}
                  timeouts:
                    description: Time limits, in seconds.
                    properties:
                      startSeconds:
                        default: 120
                        description: A sandbox that is not ready after this long fails.
                        maximum: 3600
                        minimum: 1
                        type: integer
                      idleSeconds:
                        default: 1800
                        description: A sandbox expires this long after its last run or upload, if it has
                          not slept by then.
                        maximum: 604800
                        minimum: 1
                        type: integer
                      lifetimeSeconds:
                        default: 28800
                        description: A sandbox expires this long after a conversation takes it, even if
                          it is in use.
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
                    description: Limits on one run, which is one message and its answer.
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
                        description: The most output to keep from one tool call. Longer output is cut
                          in the middle.
                        maximum: 60000
                        minimum: 256
                        type: integer
                    type: object
                    default: {}
                  runtimeClassName:
                    type: string
                    description: A RuntimeClass for the pod, such as gVisor's.
                  evaluation:
                    description: 'The configuration that last passed evaluation. If the installation requires
                      evaluation, users

                      get this image, model, harness and routing, and cannot use a profile that lacks
                      this field.'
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
                            description: Variables for the program, in addition to those that every shell
                              command gets.
                            items:
                              description: An environment variable.
                              properties:
                                name:
                                  description: The variable's name.
                                  pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                                  type: string
                                value:
                                  description: The variable's value.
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
                            description: Whether routing is on. Only the native harness supports it.
                            type: boolean
                          smallModel:
                            default: claude-haiku-5-5
                            description: The model for simple look-ups.
                            maxLength: 200
                            minLength: 1
                            type: string
                          subjects:
                            default: []
                            description: Words for things that can be looked up. A message with none goes
                              to the main model.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                          investigations:
                            default: []
                            description: Words that show a question needs judgement. A message with any
                              goes to the main model.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                          guardrails:
                            default: []
                            description: Words related to what the agent must refuse. A message with any
                              goes to the main model.
                            items:
                              maxLength: 60
                              minLength: 1
                              type: string
                            maxItems: 300
                            type: array
                        type: object
                        default: {}
                      at:
                        description: When the evaluation passed.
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
                    description: 'Marks the profile as a candidate under evaluation. Only users whose
                      JWT has one of these

                      subjects can see and use it.'
                  requiredClaim:
                    description: Limits the agent to users whose JWT has this claim.
                    properties:
                      name:
                        description: 'The claim''s name, such as groups. Use dots for a nested claim:
                          realm_access.roles.'
                        maxLength: 300
                        minLength: 1
                        type: string
                      values:
                        description: The claim must be one of these strings, or a list that contains one
                          of them.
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
