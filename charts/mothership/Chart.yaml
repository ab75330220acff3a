apiVersion: v2
name: mothership
description: A short-lived Kubernetes sandbox for every conversation with an AI agent
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
dependencies:
  - name: skylight
    version: 0.1.0
