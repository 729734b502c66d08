# yaml-language-server: $schema=../../schemas/job.schema.json
# A daemon: one task on every agent, which reports its host's load. Drain a host to see its task go, and undrain it to
# see the task return with the same instance number.
name: load-reporter
kind: daemon
resources: { cpus: 0.1, mem: 64 }
command:
  - node
  - -e
  - |
    const { HOST, INSTANCE } = process.env;
    const report = () => console.log(`Instance ${INSTANCE} on ${HOST}: load ${os.loadavg()[0].toFixed(2)}`);
    report();
    setInterval(report, 10_000);
launchEnv: { HOST: hostname, INSTANCE: instance }
