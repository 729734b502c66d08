# yaml-language-server: $schema=../../schemas/job.schema.json
# A nightly pipeline: the export runs at half past two, and the report follows each export that succeeds.
# To try it at once: paceline trigger nightly-export --wait
name: nightly-export
kind: batch
instances: 3
resources: { cpus: 0.5, mem: 32 }
command: echo "Exporting shard $SHARD as of $AS_OF" && sleep 1
launchEnv: { SHARD: instance, AS_OF: scheduledTime }
retries: 2
timeLimit: 1h
schedule: { cron: 30 2 * * *, timeZone: Europe/Berlin }
---
name: nightly-report
kind: batch
resources: { cpus: 0.5, mem: 32 }
command: echo "Reporting on the export"
after: [nightly-export]
schedule: { on: after, overlap: queue }
