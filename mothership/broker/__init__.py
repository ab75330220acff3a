"""The broker owns conversations, and relays runs between users and sandboxes.

To follow a message, read these modules in order:

1. `sockets` receives it from the client.
2. `conversations` picks its sandbox and stores it.
3. `provisioning` starts the sandbox, and `restoring` puts any saved files into it.
4. `relay` sends the message to the sandbox, and stores the events that come back.
5. `agent_runtime.runs`, in the sandbox, runs it.
6. `agent_runtime.harness.native.loop` calls the model, through `mothership.gateway.model`.
7. `checking` checks the figures of each message, and ends the run or withdraws its answer.
8. `saving` saves the files that the run changed. Later, `sleeping` closes the idle sandbox.

`sockets` sends the stored events to the client. The decisions on the way are pure functions, in
`transitions`, `file_transitions`, `run_policy` and `withdrawing`.
"""
