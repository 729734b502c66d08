# Prometheus alert rules. They expect the schedulers of one cluster to share a `job` label that starts with "paceline".
groups:
  - name: paceline
    rules:
      - alert: PacelineDown
        expr: up{job=~"paceline.*"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.
          remedy: Check that the scheduler runs, and that the scrape sends a token if it needs one.

      - alert: PacelineNotScheduling
        expr: max by (job) (paceline_ready or 0 * up{job=~"paceline.*"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No scheduler is leading, subscribed and storing. Tasks keep running, but none is replaced.
          remedy: GET /readyz on each scheduler names the cause.

      - alert: PacelineStoreFailing
        expr: increase(paceline_commits_total{result="failure"}[5m]) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Commits to the store keep failing on {{ $labels.instance }}.
          remedy: Check the free space of the data directory, or the database.

      - alert: PacelineSlowCommits
        expr: histogram_quantile(0.99, rate(paceline_commit_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Commits take over half a second on {{ $labels.instance }}, and launches wait for them.
          remedy: Check the latency of the disk or the database.

      - alert: PacelineNeedsConfirmation
        expr: paceline_needs_confirmation == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Kills, replacements or a restore wait for an operator.
          remedy: Run "paceline recovery status".

      - alert: PacelineFleetProtected
        expr: paceline_fleet_status{status="PROTECTED"} == 1
        labels: { severity: critical }
        annotations:
          summary: Tasks of several jobs failed to start on several agents, so launches have stopped.
          remedy: Run "paceline fleet status", remove the cause, and then run "paceline fleet start".

      - alert: PacelineFleetStuck
        expr: paceline_fleet_status{status=~"STOPPING|STARTING"} == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The fleet has been {{ $labels.status }} for half an hour.
          remedy: Run "paceline fleet status", and look for the handler's output in the log.

      - alert: PacelineServiceBelowCount
        expr: >-
          max by (job, paceline_job) (paceline_job_instances_ready{kind="service"} < paceline_job_instances_wanted)
          unless on (job) paceline_fleet_status{status=~"STOP.*"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.paceline_job }} has only {{ $value }} instances ready, which is fewer than it wants.'
          remedy: Run "paceline status {{ $labels.paceline_job }}".

      - alert: PacelineCrashLoop
        expr: max by (job, paceline_job) (paceline_job_condition{condition="crash-looping"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The tasks of {{ $labels.paceline_job }} keep failing.
          remedy: Run "paceline logs {{ $labels.paceline_job }} --previous --stderr".

      - alert: PacelineWorkWaiting
        expr: >-
          paceline_pending_instances > 0
          and increase(paceline_tasks_launched_total[5m]) == 0
          and ignoring (status) paceline_fleet_status{status="RUNNING"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Instances wait, and nothing is launched.
          remedy: Run "paceline why JOB" for a job that "paceline jobs" shows as waiting or degraded.

      - alert: PacelineDrainStuck
        expr: >-
          max by (job, host) (
            paceline_drain_overdue_seconds > 600
            or (paceline_drain_age_seconds > 3600 unless paceline_drain_overdue_seconds)
          )
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.host }} still has tasks, ten minutes after its deadline or an hour into a drain without one.'
          remedy: Run "paceline agents {{ $labels.host }}", which names the jobs that hold the drain up.

      - alert: PacelineTasksInDoubt
        expr: paceline_tasks_in_doubt > 0.1 * paceline_live_tasks
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Mesos cannot reach over a tenth of the tasks.
          remedy: Look for a partition, or for agents that are down.

      - alert: PacelineFlapping
        expr: increase(paceline_disconnects_total[15m]) > 5
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps losing its stream from the master.'
          remedy: The log gives each cause. Check the masters, and any proxy between.

      - alert: PacelineSchedulersDiffer
        expr: max by (job, what) (paceline_schedulers_differing) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A standby differs from the leader in its {{ $labels.what }}, so a takeover would bring a change.
          remedy: Run "paceline schedulers". Give each scheduler the same release and files, and reload or restart it.

      - alert: PacelineReloadFailed
        expr: paceline_reload_failed == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} refused its new settings, and would not start with them.'
          remedy: Run "paceline serve --check" there, or read the log. Correct the fault and reload again.

      - alert: PacelineSecretsUnreadable
        expr: paceline_secrets{readable="false"} > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The leader cannot open the secrets that were sealed with the key {{ $labels.key }}, so their launches wait.
          remedy: Run "paceline secrets" to see which. Add the key to secretKeysFile and reload, or set each secret again.

      # The time is 0 until the first backup, so this also fires when there has never been one.
      - alert: PacelineNoRecentBackup
        expr: time() - max by (job) (paceline_last_backup_timestamp_seconds) > 26 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No whole backup of the store has been saved in the last 26 hours.
          remedy: Run "paceline backup FILE", and find out why the scheduled backup did not succeed.

      - alert: PacelineCertificateExpiring
        expr: paceline_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.use }} certificate of {{ $labels.instance }} has under 14 days left, or has expired.
          remedy: Renew it. Then run "paceline reload" for the api certificate, or restart the scheduler for another.
