# For `promtool test rules`. Every alert fires in one test, and none in the first.
rule_files: [alerts.yaml]
tests:
  - name: a healthy leader with a standby raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="paceline",instance="a"}', values: 1x40 }
      - { series: 'up{job="paceline",instance="b"}', values: 1x40 }
      - { series: 'paceline_ready{job="paceline",instance="a"}', values: 1x40 }
      - { series: 'paceline_ready{job="paceline",instance="b"}', values: 0x40 }
      - { series: 'paceline_pending_instances{job="paceline",instance="a"}', values: 500x40 }
      - { series: 'paceline_tasks_launched_total{job="paceline",instance="a"}', values: 0+10x40 }
      - { series: 'paceline_fleet_status{job="paceline",instance="a",status="RUNNING"}', values: 1x40 }
      - { series: 'paceline_fleet_status{job="paceline",instance="a",status="PROTECTED"}', values: 0x40 }
      - { series: 'paceline_commits_total{job="paceline",instance="a",result="failure"}', values: 0x20 1x20 }
      - series: 'paceline_job_instances_wanted{job="paceline",paceline_job="web",kind="service"}'
        values: 3x40
      - series: 'paceline_job_instances_ready{job="paceline",paceline_job="web",kind="service"}'
        values: 2x5 3x35
      - series: 'paceline_job_instances_wanted{job="paceline",paceline_job="report",kind="batch"}'
        values: 500x40
      - series: 'paceline_job_instances_ready{job="paceline",paceline_job="report",kind="batch"}'
        values: 20x40
    promql_expr_test:
      - { expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 25m, exp_samples: [] }
      - { expr: *firing, eval_time: 40m, exp_samples: [] }

  - name: the only scheduler is down
    interval: 1m
    input_series:
      - { series: 'up{job="paceline",instance="a"}', values: 0x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="PacelineDown"}', value: 1 }
          - { labels: '{alertname="PacelineNotScheduling"}', value: 1 }

  - name: the store fails and is slow
    interval: 1m
    input_series:
      - { series: 'paceline_ready{job="paceline",instance="a"}', values: 0x20 }
      - { series: 'paceline_commits_total{job="paceline",instance="a",result="failure"}', values: 0+5x20 }
      - { series: 'paceline_commit_seconds_bucket{job="paceline",instance="a",le="0.5"}', values: 0+1x20 }
      - { series: 'paceline_commit_seconds_bucket{job="paceline",instance="a",le="1"}', values: 0+9x20 }
      - { series: 'paceline_commit_seconds_bucket{job="paceline",instance="a",le="+Inf"}', values: 0+9x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="PacelineNotScheduling"}', value: 1 }
          - { labels: '{alertname="PacelineStoreFailing"}', value: 1 }
          - { labels: '{alertname="PacelineSlowCommits"}', value: 1 }

  - name: a partition holds the work up
    interval: 1m
    input_series:
      - { series: 'paceline_needs_confirmation{job="paceline",instance="a"}', values: 1x20 }
      - { series: 'paceline_tasks_in_doubt{job="paceline",instance="a"}', values: 60x20 }
      - { series: 'paceline_live_tasks{job="paceline",instance="a"}', values: 100x20 }
      - { series: 'paceline_disconnects_total{job="paceline",instance="a"}', values: 0+1x20 }
      - { series: 'paceline_pending_instances{job="paceline",instance="a"}', values: 5x20 }
      - { series: 'paceline_tasks_launched_total{job="paceline",instance="a"}', values: 100x20 }
      - { series: 'paceline_fleet_status{job="paceline",instance="a",status="RUNNING"}', values: 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="PacelineNeedsConfirmation"}', value: 1 }
          - { labels: '{alertname="PacelineTasksInDoubt"}', value: 1 }
          - { labels: '{alertname="PacelineFlapping"}', value: 1 }
          - { labels: '{alertname="PacelineWorkWaiting"}', value: 1 }

  - name: a store that was never backed up, one whose backup is old, and one whose backup is recent
    interval: 1m
    input_series:
      # A test's clock starts at 0.
      - { series: 'paceline_last_backup_timestamp_seconds{job="paceline-new",instance="a"}', values: 0x1640 }
      - { series: 'paceline_last_backup_timestamp_seconds{job="paceline-old",instance="b"}', values: 600x1640 }
      - { series: 'paceline_last_backup_timestamp_seconds{job="paceline",instance="c"}', values: 600x1640 }
      - { series: 'paceline_last_backup_timestamp_seconds{job="paceline",instance="d"}', values: 600x1440 87000x199 }
    promql_expr_test:
      - { expr: *firing, eval_time: 25h, exp_samples: [] }
      - { expr: *firing, eval_time: 27h, exp_samples: [{ labels: '{alertname="PacelineNoRecentBackup"}', value: 2 }] }

  - name: one certificate has 13 days left, and another 15
    interval: 1m
    input_series:
      - { series: 'paceline_certificate_expiry_timestamp_seconds{instance="a",use="api"}', values: 1123200x20 }
      - { series: 'paceline_certificate_expiry_timestamp_seconds{instance="a",use="master"}', values: 1296000x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="PacelineCertificateExpiring"}', value: 1 }]

  - name: a drain is past its deadline, one has none, and one has time left
    interval: 1m
    input_series:
      - { series: 'paceline_drain_age_seconds{job="paceline",host="late"}', values: 0+60x70 }
      - { series: 'paceline_drain_overdue_seconds{job="paceline",host="late"}', values: -600+60x70 }
      - { series: 'paceline_drain_age_seconds{job="paceline",host="endless"}', values: 0+60x70 }
      - { series: 'paceline_drain_age_seconds{job="paceline",host="patient"}', values: 0+60x70 }
      - { series: 'paceline_drain_overdue_seconds{job="paceline",host="patient"}', values: -9000+60x70 }
    promql_expr_test:
      - expr: &stuck count by (host) (ALERTS{alertname="PacelineDrainStuck"})
        eval_time: 30m
        exp_samples:
          - { labels: '{host="late"}', value: 1 }
      - expr: *stuck
        eval_time: 65m
        exp_samples:
          - { labels: '{host="late"}', value: 1 }
          - { labels: '{host="endless"}', value: 1 }

  - name: fleets that do not run, and bad settings
    interval: 1m
    input_series:
      - { series: 'paceline_fleet_status{job="paceline",instance="a",status="PROTECTED"}', values: 1x40 }
      - { series: 'paceline_fleet_status{job="paceline-lab",instance="c",status="STOPPING"}', values: 1x40 }
      - { series: 'paceline_reload_failed{job="paceline",instance="a"}', values: 1x40 }
    promql_expr_test:
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="PacelineFleetProtected"}', value: 1 }
          - { labels: '{alertname="PacelineFleetStuck"}', value: 1 }
          - { labels: '{alertname="PacelineReloadFailed"}', value: 1 }

  - name: the leader lacks one key of the secrets
    interval: 1m
    input_series:
      - { series: 'paceline_secrets{job="paceline",key="k1",readable="false"}', values: 2x10 }
      - { series: 'paceline_secrets{job="paceline",key="k2",readable="true"}', values: 5x10 }
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="PacelineSecretsUnreadable"}', value: 1 }

  - name: a service crashes, and another is down because its fleet is stopped
    interval: 1m
    input_series:
      - series: 'paceline_job_instances_wanted{job="paceline",paceline_job="web",kind="service"}'
        values: 3x20
      - series: 'paceline_job_instances_ready{job="paceline",paceline_job="web",kind="service"}'
        values: 0x20
      - series: 'paceline_job_condition{job="paceline",paceline_job="web",kind="service",condition="crash-looping"}'
        values: 1x20
      - series: 'paceline_job_instances_wanted{job="paceline-lab",paceline_job="web",kind="service"}'
        values: 3x20
      - series: 'paceline_job_instances_ready{job="paceline-lab",paceline_job="web",kind="service"}'
        values: 0x20
      - { series: 'paceline_fleet_status{job="paceline-lab",status="STOPPED"}', values: 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="PacelineServiceBelowCount"}', value: 1 }
          - { labels: '{alertname="PacelineCrashLoop"}', value: 1 }

  - name: a standby has other tokens, while an upgrade passes in time
    interval: 1m
    input_series:
      - { series: 'paceline_schedulers_differing{job="paceline",instance="a",what="tokens"}', values: 1x20 }
      - { series: 'paceline_schedulers_differing{job="paceline",instance="b",what="tokens"}', values: 1x20 }
      - { series: 'paceline_schedulers_differing{job="paceline",instance="a",what="version"}', values: 0x10 1x9 }
    promql_expr_test:
      - expr: *firing
        eval_time: 18m
        exp_samples:
          - { labels: '{alertname="PacelineSchedulersDiffer"}', value: 1 }
