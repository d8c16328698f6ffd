groups:
  - name: broadsheet
    rules:
      - alert: BroadsheetServiceDown
        # A service with no replicas has no series, so each is asked for by name.
        expr: >
          max by (service) (broadsheet_ready) == 0
          or absent(broadsheet_ready{service="ingest"})
          or absent(broadsheet_ready{service="classifier"})
          or absent(broadsheet_ready{service="popularity"})
          or absent(broadsheet_ready{service="profile"})
          or absent(broadsheet_ready{service="hybrid"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: >-
            No replica of {{ $labels.service }} is ready. `broadsheet status` says why; if it says that all is well,
            check that Prometheus's key is not revoked.
      - alert: BroadsheetRequestsFailing
        expr: >
          sum by (route) (rate(broadsheet_request_seconds_count{route=~"/v1/.*", status=~"5.."}[5m]))
          / sum by (route) (rate(broadsheet_request_seconds_count{route=~"/v1/.*"}[5m])) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.route }} fail."
      - alert: BroadsheetBackgroundWorkStopped
        expr: max by (service) (broadsheet_on_duty) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No replica of {{ $labels.service }} can take its lease. The database may be down or full."
      - alert: BroadsheetListsSlow
        expr: >
          histogram_quantile(0.99,
            sum by (le) (rate(broadsheet_request_seconds_bucket{route="/v1/recommendations"}[5m]))) > 0.25
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: One list in a hundred takes over 250 ms. Add replicas of hybrid and profile.
      - alert: BroadsheetFollowerBehind
        expr: min_over_time(broadsheet_lag_changes[15m]) > 1000
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.follower }} has been over 1,000 {{ $labels.topic }} behind for 15 minutes."
      - alert: BroadsheetNeedsAttention
        expr: max by (service) (broadsheet_problems) > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "`broadsheet status` lists a problem with {{ $labels.service }}, and what to do."
