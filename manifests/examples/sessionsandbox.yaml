# A sandbox without a conversation, to try out a profile. Apply it in the sandbox namespace.
# It expires after the profile's idleSeconds, unless spec.expiresAt names a time.
apiVersion: mothership.dev/v1alpha1
kind: SessionSandbox
metadata:
  name: example
spec:
  agent: shippy
