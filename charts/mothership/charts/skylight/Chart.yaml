apiVersion: v2
name: skylight
description: The maritime API that Shippy queries, and its scheduled loads
# An application subchart would see only its own values. These templates also need the release's
# issuer, registry and private CA, so the parent includes them and passes its own context.
type: library
version: 0.1.0
