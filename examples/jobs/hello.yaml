# yaml-language-server: $schema=../../schemas/job.schema.json
# A batch job: each instance runs once, to its end.
name: hello
kind: batch
instances: 6
resources: { cpus: 0.5, mem: 32 }
command: echo "Hello from instance $INSTANCE on $HOST" && sleep 1
launchEnv: { INSTANCE: instance, HOST: hostname }
retries: 2
timeLimit: 1m
