# yaml-language-server: $schema=../../schemas/job.schema.json
# The main task writes a log, and a sidecar reads it. See it with: paceline logs sidecar --sidecar shipper --follow
name: sidecar
resources: { cpus: 0.1, mem: 32 }
command: while true; do echo "It is $(date -u +%T)" >> logs/app.log; sleep 1; done
sharedDirs: [logs]
sidecars:
  - name: shipper
    resources: { cpus: 0.1, mem: 32 }
    command: touch logs/app.log; tail -n +1 -f logs/app.log
