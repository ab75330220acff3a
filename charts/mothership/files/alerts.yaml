# docs/operators/runbook.md has a row for each alert. The chart fills in the label matchers.
groups:
  - name: mothership
    rules:
      - alert: MothershipBrokerDown
        expr: absent(up{RELEASE_SELECTOR,component="broker"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No broker is running.}
      - alert: MothershipOperatorDown
        expr: absent(up{RELEASE_SELECTOR,component="operator"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The operator is not running, so no sandbox can start."}
      - alert: MothershipDependencyAway
        expr: sum by (of) (increase(mothership_outages_total{RELEASE_SELECTOR}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Calls to the {{ $labels.of }} keep failing."}
      - alert: MothershipSweepStalled
        expr: time() - max(mothership_last_sweep_timestamp_seconds{RELEASE_SELECTOR,component="broker"}) > 300
        labels: {severity: warning}
        annotations: {summary: No broker has finished a sweep for five minutes.}
      - alert: MothershipWatchStale
        expr: max(mothership_watch_stale{RELEASE_SELECTOR}) > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: A watch of the operator has gone silent.}
      - alert: MothershipSandboxesPending
        expr: sum by (agent) (mothership_sandboxes{RELEASE_SELECTOR,phase="Pending",claimed="true"}) > 5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Users of {{ $labels.agent }} are waiting for sandboxes."}
      - alert: MothershipPoolProblem
        expr: max by (agent) (mothership_pool_problem{RELEASE_SELECTOR}) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The warm pool of {{ $labels.agent }} cannot be filled."}
      - alert: MothershipRunsFailing
        expr: >-
          sum by (agent) (rate(mothership_runs_ended_total{RELEASE_SELECTOR,outcome=~"sandbox_failed|no_model|model_.*"}[10m]))
          / sum by (agent) (rate(mothership_runs_ended_total{RELEASE_SELECTOR}[10m])) > 0.1
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "Over a tenth of the runs of {{ $labels.agent }} lose their sandbox or their model."}
      - alert: MothershipServiceFailing
        expr: >-
          sum by (to) (rate(mothership_forwarded_total{RELEASE_SELECTOR,status=~"5..|failed"}[10m]))
          / sum by (to) (rate(mothership_forwarded_total{RELEASE_SELECTOR}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over a tenth of the calls to the {{ $labels.to }} fail."}
      - alert: MothershipAtCapacity
        expr: sum(increase(mothership_refusals_total{RELEASE_SELECTOR,limit="sandboxes_in_total"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: Users are being turned away because all sandboxes are in use.}
      - alert: MothershipSavesFailing
        expr: >-
          sum(rate(mothership_saves_total{RELEASE_SELECTOR,outcome="save_failed"}[5m]))
          / sum(rate(mothership_saves_total{RELEASE_SELECTOR}[5m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over a tenth of saves fail, so files are lost when their sandboxes expire."}
      - alert: MothershipRestoresFailing
        expr: >-
          sum by (agent) (rate(mothership_restores_total{RELEASE_SELECTOR,outcome="failed"}[10m]))
          / sum by (agent) (rate(mothership_restores_total{RELEASE_SELECTOR}[10m])) > 0.1
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "Over a tenth of the sleeping conversations of {{ $labels.agent }} fail to wake."}
      - alert: MothershipFeedLagging
        expr: max by (feed) (mothership_feed_lag_seconds{RELEASE_SELECTOR}) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The newest message of the feed {{ $labels.feed }} is over five minutes old."}
      - alert: MothershipFeedDown
        # An average, since a feed that keeps crashing is up for a moment each time.
        expr: avg_over_time(up{RELEASE_SELECTOR,component="skylight-feed"}[5m]) < 0.5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The feed in the pod {{ $labels.pod }} is not running."}
