"""Alerts: standing searches for events, and what they have found. See docs/analysts/alerts.md.

`editing` adds an alert. `evaluating` asks `screening` which vessels are worth a search after a
commit, has `searching` make it, and lets `matching` decide what is new. `stored` keeps the result,
`reporting` shows it to a user, and `webhooks` sends it on.
"""
